// What the parts of a Slurm job share.
#pragma once

#include "inputs/fleet_folder.hpp"
#include "machine/process.hpp"
#include "runner/launcher.hpp"
#include "runner/request.hpp"

namespace hwlimits {

struct SlurmRequest {
  Path folder;
  /// For each node. Its scratch folder is empty unless the user names one.
  RunRequest run;
  double link_budget = 300;
  /// How long the links may all be silent before one counts as hung.
  double link_timeout = 60;
  /// A folder on the shared file system.
  std::optional<Path> shared_dir;
  bool spares_fabric = false;
  std::optional<Path> spec;
  std::vector<std::string> sbatch_arguments;
};

/// Each benchmark has its own deadline on the node; this one is for a node that has frozen.
double node_timeout(const SlurmRequest& request);
/// For the GPUs of all nodes together.
inline constexpr double collectives_timeout = 300;
/// For a launch of mpi-load or mpi-shared-disk, which takes two minutes at most.
double load_timeout(const SlurmRequest& request);
double shared_disk_timeout(const SlurmRequest& request);

/// Starts the lines of the job's log that --wait repeats.
inline constexpr const char* stage_lead = "== ";
void log_stage(const std::string& text);

/// The request as flags for `slurm-stage`.
Command stage_options(const SlurmRequest& request);

/// Runs that stage on each of the nodes. One that fails leaves the others running.
Command stage_command(const std::vector<std::string>& nodes, const char* stage, const SlurmRequest& request,
                      StepGpus gpus);

inline Path job_record_file(const FleetFolder& folder, const std::string& job) {
  return folder.jobs() / ("job-" + job + ".json");
}

/// Runs the commands side by side, and gives each outcome in their order. What one that failed has complained of
/// goes to the job's log.
std::vector<Outcome> run_together(const std::vector<Command>& commands, double timeout_seconds);

}  // namespace hwlimits
