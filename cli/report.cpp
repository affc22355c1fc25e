// Hands a checked result to the Python package that draws it. Nothing else in hwlimits needs Python.
#include <iostream>

#include "cli/commands.hpp"
#include "cli/fleet_folder.hpp"
#include "cli/fleet_output.hpp"
#include "cli/inputs.hpp"
#include "machine/process.hpp"
#include "result/error.hpp"
#include "result/result_json.hpp"
#include "result/text.hpp"

namespace hwlimits {
namespace {

/// Python would otherwise import from the working folder first.
std::vector<std::string> python_command(const std::string& python, const std::string& program) {
  return {python, "-B", "-c", "import sys; sys.path = [folder for folder in sys.path if folder]; " + program};
}

std::string find_python() {
  std::vector<std::string> candidates{"python3", "/usr/bin/python3"};
  if (const auto chosen = environment("HWLIMITS_PYTHON"); !chosen.empty()) candidates = {chosen};
  for (const auto& python : candidates) {
    const char* has_libraries =
        "from importlib.util import find_spec as f; sys.exit(not (f('matplotlib') and f('jinja2')))";
    if (Child(python_command(python, has_libraries)).finish(60).succeeded()) return python;
  }
  throw Error(
      "a report needs Python 3 with matplotlib and Jinja2, and {} lacks them; install them, set HWLIMITS_PYTHON, "
      "or draw "
      "the result on another machine",
      join(candidates, " or "));
}

}  // namespace

int report_command(const ReportRequest& request) {
  const Path& file = request.inputs.front();
  const Path& output = request.output;
  catch_stop_signals();
  std::string data;
  if (std::filesystem::is_directory(file)) {
    const Fleet fleet = FleetFolder{file}.load();
    data = fleet_as_json(fleet, judge_fleet(fleet), true);
  } else {
    data = to_json(load_result(file));
  }
  const std::string extension = lower_case(output.extension().string());
  if (extension != ".html" && extension != ".htm")
    throw BadInput("-o {}: a report's name must end in .html", output.string());
  std::error_code error;
  if (std::filesystem::equivalent(file, output, error))
    throw BadInput("-o {}: that is the result itself; name another file", output.string());
  require_writable(output);

  auto command = python_command(find_python(),
                                "sys.path.insert(0, sys.argv[1]); from hwlimits_report.page import main; main()");
  command.push_back(own_executable().parent_path().parent_path() / "share/hwlimits");
  const Outcome outcome = Child(command, data).finish(600);
  if (!outcome.succeeded()) throw Error("drawing the report {}", outcome.describe());
  replace_file(output, outcome.output);
  std::cerr << "Report: " << printable(output.string()) << '\n';
  return exit_status::done;
}

}  // namespace hwlimits
