#include "cli/manual.hpp"

#include <fmt/format.h>

#include "cli/version.hpp"
#include "device/discovery.hpp"
#include "machine/files.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::string roff(const std::string& text) { return "\\&" + replaced(replaced(text, "\\", "\\e"), "-", "\\-"); }

constexpr const char* man_head = R"(.TH HWLIMITS 1 "" "hwlimits {}" "User Commands"
.SH NAME
hwlimits \- measure a machine's real limits, and judge or compare the results
.SH SYNOPSIS
.B hwlimits
.IR COMMAND " [" OPTIONS ]
.SH DESCRIPTION
Measures the latency ladder from L1 to disk, memory bandwidth, FLOP/s, MPI, and a GPU's link, memory and launch
overhead. It needs no root. Tables go to standard output, and progress and errors to standard error.
.B hwlimits \-\-version
names the commit and the back ends.
.SH COMMANDS
)";

constexpr const char* man_tail = R"(.SH EXIT STATUS
.TP
0
Done, or passed.
.TP
1
The verdict is no.
.TP
2
Bad usage or a bad file.
.TP
3
No verdict.
.TP
4
A benchmark failed, a job was rejected, or a file could not be written.
.TP
128 + n
Stopped by signal n.
.SH ENVIRONMENT
.TP
.B HWLIMITS_PYTHON
The Python that draws reports.
.TP
.B NO_COLOR
Turns colour off.
.SH SEE ALSO
The methods and file formats are in share/doc/hwlimits, under the same prefix as this page.
)";

constexpr const char* completion = R"script(# bash completion for hwlimits
_hwlimits() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD-1]}} command=${{COMP_WORDS[1]}} choices=
  COMPREPLY=()
  if [[ $COMP_CWORD -eq 1 ]]; then
    choices="{} --help --version"
  elif [[ $word == -* ]]; then
    case $command in
{}    esac
  else
    # An option's value that gets no choices here falls back to file names.
    case "$command $before" in
{}    esac
    if [[ $command == run ]]; then
      choices=$("$1" list 2>/dev/null | sed -n 's/^\([a-z0-9-]*\) (\([a-z]*\)).*/\1\n\2/p' | sort -u)
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}}
complete -o default -F _hwlimits hwlimits
)script";

}  // namespace

std::string man_page(const std::vector<CommandHelp>& commands) {
  std::string page = fmt::format(fmt::runtime(man_head), version);
  for (const auto& command : commands) {
    page += fmt::format(".SS hwlimits {}\n{}.\n", command.name, roff(command.help));
    for (const auto& flag : command.flags) {
      page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(join(flag.names, ", ")), roff(flag.value),
                          roff(flag.help));
    }
    page += fmt::format(".PP\n.B {}\n", roff(replaced(command.example, "\"", "")));
  }
  return page + man_tail;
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
  look_for("MPI", own_executable().parent_path() / "hwlimits-mpi-latency");
  return fmt::format("hwlimits {} ({})\nBack ends: {}{}", version, commit,
                     present.empty() ? "none" : join(present, ", "),
                     absent.empty() ? "" : "; not in this build: " + join(absent, ", "));
}

}  // namespace hwlimits
