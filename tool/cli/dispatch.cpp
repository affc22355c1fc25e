#include <iostream>
#include <map>

#include "cli/commands.hpp"
#include "cli/manual.hpp"
#include "cli/version.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

const std::vector<const Subcommand*> all_subcommands{
    &run_command,          &list_command,         &info_command,          &show_command,
    &spec_command,         &check_command,        &health_command,        &profile_command,
    &offload_command,      &slurm_command,        &fleet_command,         &node_check_command,
    &compare_command,      &import_command,       &report_command,        &help_command,
    &slurm_stage_command,  &write_manual_command, &probe_devices_command, &watch_cards_command,
    &roofline_data_command};

const Subcommand* find_subcommand(const std::string& name) {
  for (const Subcommand* command : all_subcommands) {
    if (command->name == name) return command;
  }
  return nullptr;
}

[[noreturn]] void refuse_usage(const BadUsage& error, const CommandLine& program,
                               const std::vector<std::string>& words) {
  const Subcommand* chosen = find_subcommand(program.chosen());
  if (chosen == nullptr && words.size() > 1 && !words[1].starts_with('-'))
    refuse_unknown_command(words[1], program);
  if (chosen == nullptr) throw BadInput("{} (see hwlimits --help)", error.what());
  const bool lacks_dashes = error.is_surplus && chosen->passes_on != nullptr;
  const std::string hint = lacks_dashes ? fmt::format("; put {} after --", chosen->passes_on) : "";
  throw BadInput("{}{} (see hwlimits {} --help)", error.what(), hint, chosen->name);
}

}  // namespace

int dispatch(std::vector<std::string> words) {
  words.front() = "hwlimits";
  Invocation invocation{{version, commit, words}, {}};
  const Subcommand* named = words.size() > 1 ? find_subcommand(words[1]) : nullptr;
  if (named != nullptr && named->declare == nullptr) throw BadInput("{} works only on Linux", named->name);
  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (named != nullptr && named->passes_on != nullptr && dashes != words.end()) {
    invocation.passed_on.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }

  CommandLine program("hwlimits", "Finds a machine's real limits.");
  program.version(version_text);
  std::map<std::string, Action> actions;
  for (const Subcommand* command : all_subcommands) {
    if (command->declare == nullptr) continue;
    CommandLine line = program.subcommand(command->name, command->help, command->example);
    actions[command->name] = command->declare(line);
  }
  try {
    if (!program.parse(words)) return exit_status::done;
  } catch (const BadUsage& error) {
    refuse_usage(error, program, words);
  }
  if (!program.chosen().empty()) return actions.at(program.chosen())(invocation);
  std::cerr << program.help();
  return exit_status::bad_input;
}

}  // namespace hwlimits
