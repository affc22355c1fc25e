// What runs inside the allocation.
#pragma once

#include "cli/catalog.hpp"
#include "cli/commands.hpp"
#include "cli/fleet_folder.hpp"
#include "cli/launcher.hpp"
#include "machine/process.hpp"

namespace hwlimits {

/// Starts the lines of the job's log that --wait repeats.
inline constexpr const char* stage_lead = "== ";
void log_stage(const std::string& text);

/// The request as flags for `slurm-stage`.
Command stage_options(const SlurmRequest& request);

inline Path job_record_file(const FleetFolder& folder, const std::string& job) {
  return folder.jobs() / ("job-" + job + ".json");
}

/// What each node runs: by default all but MPI, which the links cover.
std::vector<Entry> node_benchmarks(const RunRequest& request);

/// On a node: measures what its result lacks, or with `again` the requested benchmarks into a file of their own.
int measure_node(const SlurmRequest& job, bool again);

/// Measures the pairs in their order until the budget is spent, and saves as it goes. Throws Skip where it cannot
/// start.
void measure_links(const SlurmRequest& request, const std::vector<NodePair>& pairs);

/// Runs the commands side by side, and gives each outcome in their order.
std::vector<Outcome> run_together(const std::vector<Command>& commands, double timeout_seconds);

}  // namespace hwlimits
