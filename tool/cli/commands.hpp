// The subcommands. Each has one file: its options, a call, its output.
#pragma once

#include <functional>
#include <memory>

#include "cli/shared_options.hpp"
#include "outputs/guard.hpp"
#include "result/result.hpp"
#include "support/exit_status.hpp"

namespace hwlimits {

struct Invocation {
  /// This version, and the whole command.
  Tool tool;
  /// What follows "--", for a subcommand that passes it on.
  std::vector<std::string> passed_on;
};

/// Returns the exit status, or throws BadInput (status 2) or another error (status 4).
using Action = std::function<int(const Invocation&)>;

struct Subcommand {
  const char* name;
  /// Declares its options, and returns what runs it. Null for one that this system lacks.
  Action (*declare)(CommandLine& line);
  /// Empty for one that only hwlimits itself calls.
  const char* help = "";
  const char* example = "";
  /// What may follow "--".
  const char* passes_on = nullptr;
};

extern const Subcommand run_command, list_command, info_command, show_command, spec_command, check_command,
    health_command, profile_command, offload_command, slurm_command, fleet_command, node_check_command,
    compare_command, import_command, report_command, help_command, slurm_stage_command, write_manual_command,
    probe_devices_command, watch_cards_command, roofline_data_command;

/// Reads the command line, runs its subcommand and returns the exit status.
int dispatch(std::vector<std::string> words);

/// What `fleet` does, with which `slurm --wait` ends.
int print_fleet_verdict(const Path& folder, const std::optional<Path>& spec_file, Format format);
/// What `report` does for one result, with which `run --html` ends.
void write_page(const Path& result, const OutputFile& page);

}  // namespace hwlimits
