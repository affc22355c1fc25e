#include "render/drawing.hpp"

#include "machine/process.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Python would otherwise import from the working folder first.
std::vector<std::string> python_command(const std::string& python, const std::string& program) {
  return {python, "-B", "-c", "import sys; sys.path = [folder for folder in sys.path if folder]; " + program};
}

std::string find_python() {
  std::vector<std::string> candidates{"python3", "/usr/bin/python3"};
  // That of the pip or conda environment which holds this program, active or not.
  if (const Path own = own_executable().parent_path() / "python3"; program_exists(own))
    candidates.insert(candidates.begin(), own);
  if (const auto chosen = environment("HWLIMITS_PYTHON"); !chosen.empty()) candidates = {chosen};
  for (const auto& python : candidates) {
    const char* has_libraries =
        "from importlib.util import find_spec as f; sys.exit(not (f('matplotlib') and f('jinja2')))";
    if (Child(python_command(python, has_libraries)).finish(60).succeeded()) return python;
  }
  throw Error(
      "a report needs Python 3 with matplotlib and Jinja2, and {} lacks them; install them, set HWLIMITS_PYTHON, "
      "or draw the result on another machine",
      join(candidates, " or "));
}

}  // namespace

std::vector<DrawnFile> draw(const std::string& request) {
  auto command = python_command(find_python(),
                                "sys.path.insert(0, sys.argv[1]); from hwlimits_report.main import main; main()");
  command.push_back(own_executable().parent_path().parent_path() / "share/hwlimits");
  const Outcome outcome = Child(command, request).finish(3600);
  if (!outcome.succeeded()) throw Error("drawing the report {}", outcome.describe());
  // Each file follows as its target, its name and its size, each ended by a zero byte, and then its content.
  std::vector<DrawnFile> files;
  for (std::string_view rest = outcome.output; !rest.empty();) {
    const auto take = [&](std::size_t size, std::size_t more) {
      if (size > rest.size() || size + more > rest.size())
        throw Error("the report is too large to write at once; draw fewer results");
      std::string taken(rest.substr(0, size));
      rest.remove_prefix(size + more);
      return taken;
    };
    DrawnFile& file = files.emplace_back();
    file.target = take(rest.find('\0'), 1);
    file.name = take(rest.find('\0'), 1);
    file.content = take(leading_integer(take(rest.find('\0'), 1)).value_or(0), 0);
  }
  return files;
}

}  // namespace hwlimits
