#include <iostream>

#include "cli/commands.hpp"
#include "cli/manual.hpp"

namespace hwlimits {
namespace {

Action declare_write_manual(CommandLine& line) {
  const auto kind = std::make_shared<std::string>();
  const auto file = std::make_shared<Path>();
  line.value("KIND", "", "", *kind).required().one_of({"man", "bash"});
  line.value("FILE", "", "", *file).required();
  return [=, program = line.program()](const Invocation&) {
    OutputGuard()
        .named("FILE", *file, FileKind::other)
        .write(*kind == "man" ? man_page() : bash_completion(program.subcommands()));
    return exit_status::done;
  };
}

Action declare_help(CommandLine& line) {
  const auto name = std::make_shared<std::string>();
  const auto shows_all = std::make_shared<bool>(false);
  const Flag command = line.value("COMMAND", "", "One of the commands; with none, they are listed", *name);
  line.flag("--all", "Print the whole manual", *shows_all).excludes(command);
  return [=, program = line.program()](const Invocation&) {
    const auto commands = program.subcommands();
    const auto is_named = [&](const CommandHelp& one) { return one.name == *name; };
    if (!name->empty() && std::none_of(commands.begin(), commands.end(), is_named))
      refuse_unknown_command(*name, program);
    std::cout << (*shows_all ? manual_text(commands) : program.help(*name));
    return exit_status::done;
  };
}

}  // namespace

/// What the build calls.
const Subcommand write_manual_command{"write-manual", declare_write_manual};
const Subcommand help_command{"help", declare_help, "Explain a command and its options", "run"};

}  // namespace hwlimits
