#include "cli/manual.hpp"

#include <fmt/format.h>

#include "cli/version.hpp"
#include "device/discovery.hpp"
#include "machine/files.hpp"
#include "machine/process.hpp"
#include "machine/programs.hpp"
#include "runner/catalog.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

// help2man takes a line between asterisks for a section, and one that ends in a colon for a subsection.
constexpr const char* manual_head = R"(Usage: hwlimits COMMAND [OPTIONS]

Measures the latency ladder from L1 to disk, memory bandwidth, FLOP/s, MPI, and a GPU's link, memory and launch
overhead. It needs no root. Tables go to standard output, and progress and errors to standard error.
`hwlimits --version` names the commit and the back ends.

*Commands*
)";

constexpr const char* manual_tail = R"(
*Exit status*

  0        Done, or passed.
  1        The verdict is no.
  2        Bad usage or a bad file.
  3        No verdict.
  4        A benchmark failed, a job was rejected, or a file could not be written.
  128 + n  Stopped by signal n.

*Environment*

  HWLIMITS_PATH    Further folders with benchmarks.
  HWLIMITS_PYTHON  The Python that draws reports.
  NO_COLOR         Turns colour off.

*See also*

The methods and file formats are in share/doc/hwlimits, under the prefix where hwlimits is installed.
)";

constexpr const char* completion = R"script(# bash completion for hwlimits
_hwlimits() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD-1]}} command=${{COMP_WORDS[1]}} choices=
  COMPREPLY=()
  if [[ $COMP_CWORD -eq 1 ]]; then
    choices="{0} --help --version"
  elif [[ $word == -* ]]; then
    case $command in
{1}    esac
  else
    # An option's value that gets no choices here falls back to file names.
    case "$command $before" in
{2}    esac
    if [[ $command == help ]]; then choices="{0}"; fi
    if [[ $command == run ]]; then
      choices=$("$1" list 2>/dev/null | sed -n 's/^\([a-z0-9-]*\) (\([a-z]*\)).*/\1\n\2/p' | sort -u)
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}}
complete -o default -F _hwlimits hwlimits
)script";

}  // namespace

std::string manual_text(const std::vector<CommandHelp>& commands) {
  std::string text = manual_head;
  for (const auto& command : commands) {
    text += fmt::format("\nhwlimits {}:\n  {}.\n\n", command.name, command.help);
    for (const auto& flag : command.flags)
      text += fmt::format("  {:<32}  {}\n", trim(join(flag.names, ", ") + " " + flag.value), flag.help);
    text += fmt::format("\n  {}\n", command.example);
  }
  return text + manual_tail;
}

std::string man_page() {
  if (!program_exists("help2man")) throw Error("the man page needs help2man; install it");
  // It hands the program's name to a shell, so that must hold no folder, whose name could be anything.
  const Outcome outcome =
      Child({"env", "-C", own_executable().parent_path().string(), "help2man", "--no-info",
             "--help-option=help --all", fmt::format("--version-string={}", version),
             "--name=measure a machine's real limits, and judge or compare the results", "./hwlimits"})
          .finish(60);
  if (!outcome.succeeded()) throw Error("help2man {}", outcome.describe());
  return outcome.output;
}

std::string bash_completion(const std::vector<CommandHelp>& commands) {
  std::vector<std::string> names;
  std::string flag_cases;
  std::string value_cases;
  for (const auto& command : commands) {
    names.push_back(command.name);
    std::vector<std::string> flags{"--help"};
    std::vector<std::string> with_values;
    for (const auto& flag : command.flags) {
      if (flag.is_positional()) continue;
      append(flags, flag.names);
      for (const auto& name : flag.names) {
        if (!flag.value.empty()) with_values.push_back(fmt::format(R"("{} {}")", command.name, name));
      }
    }
    flag_cases += fmt::format("      {}) choices=\"{}\" ;;\n", command.name, join(flags, " "));
    if (!with_values.empty()) value_cases += fmt::format("      {}) return ;;\n", join(with_values, " | "));
  }
  return fmt::format(fmt::runtime(completion), join(names, " "), flag_cases, value_cases);
}

void refuse_unknown_command(const std::string& name, const CommandLine& program) {
  std::vector<std::string> names;
  for (const auto& command : program.subcommands()) names.push_back(command.name);
  throw BadInput(R"(unknown command "{}"{} (see hwlimits --help))", name, suggestion(name, names));
}

std::string version_text() {
  std::vector<std::string> present;
  std::vector<std::string> absent;
  const auto look_for = [&](const char* name, const Path& file) {
    std::error_code error;
    (std::filesystem::exists(file, error) ? present : absent).emplace_back(name);
  };
  for (const char* name : {"CUDA", "HIP", "OpenCL"}) look_for(name, backend_file(lower_case(name)));
  look_for("MPI", benchmark_binary("mpi-latency"));
  return fmt::format("hwlimits {} ({})\nBack ends: {}{}", version, commit,
                     present.empty() ? "none" : join(present, ", "),
                     absent.empty() ? "" : "; not in this build: " + join(absent, ", "));
}

}  // namespace hwlimits
