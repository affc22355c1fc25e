#include "cluster/job_script.hpp"

#include <cmath>

namespace hwlimits {
namespace {

bool user_sets(const SlurmRequest& request, std::initializer_list<const char*> prefixes) {
  for (const auto& word : request.sbatch_arguments) {
    for (const char* prefix : prefixes) {
      if (word.starts_with(prefix)) return true;
    }
  }
  return false;
}

/// Long enough that every stage may use up its deadlines, so that a hung node never costs the verdict.
int minutes_for(const SlurmRequest& request) {
  // Two tries for each node, and one more turn for the suspects.
  const double nodes = 3 * node_timeout(request);
  // The links, the adapters and the suspects have a budget each, which a hang can overrun by two time-outs. The
  // ports are read twice, and the cut gets two for each of its two tries.
  const double links = 3 * request.link_budget + 12 * request.link_timeout + collectives_timeout;
  // These run once, and up to twice more for suspects.
  const double load = 3 * load_timeout(request);
  const double shared_disk = request.shared_dir ? 3 * shared_disk_timeout(request) : 0;
  const double seconds = nodes + (request.link_budget > 0 ? links + load : 0) + shared_disk;
  return static_cast<int>(std::min(1e6, std::ceil(seconds / 60) + 2));
}

}  // namespace

/// Paths stand only in shell variables: #SBATCH lines have no quoting that holds for every name.
std::string job_script(const SlurmRequest& request, const Path& program) {
  std::string whole_nodes;
  if (!user_sets(request, {"--oversubscribe", "-s"})) whole_nodes += "#SBATCH --exclusive\n";
  if (!user_sets(request, {"--mem=", "--mem-per-"})) whole_nodes += "#SBATCH --mem=0\n";
  return fmt::format(
      R"(#!/bin/bash
# Measures every node of this job and the links between them. `hwlimits fleet` judges the folder at any time.
# Options on sbatch's command line override the lines below. This job's: {arguments}
#SBATCH --job-name=hwlimits
#SBATCH --ntasks-per-node=1
{whole_nodes}#SBATCH --time={minutes}
#SBATCH --no-kill
#SBATCH --no-requeue
#SBATCH --output=/dev/null

hwlimits={program}
folder={folder}
options=({options})

mkdir -p -- "$folder/jobs" && exec >>"$folder/jobs/job-$SLURM_JOB_ID.log" 2>&1 || exit 4
# On scancel, wait for the stage to tidy up: Slurm kills what is left once this script has ended.
trap 'exit 143' TERM

# All nodes at once, a result each. What the folder already holds is kept.
"$hwlimits" slurm-stage nodes -o "$folder" "${{options[@]}}" || exit
# Links, in rounds of disjoint pairs. Past {budget:g} s the pairs so far stand as a sample.
# Then each adapter of a node that has several, and all nodes across a cut at once.
"$hwlimits" slurm-stage links -o "$folder" "${{options[@]}}" || exit
# The GPUs of all nodes together, where there are any.
"$hwlimits" slurm-stage collectives -o "$folder" "${{options[@]}}" || exit
# Several ranks on each node at once, and small messages while most nodes flood the fabric.
"$hwlimits" slurm-stage load -o "$folder" "${{options[@]}}" || exit
# The shared file system, where --shared-dir names a folder on it.
"$hwlimits" slurm-stage shared-disk -o "$folder" "${{options[@]}}" || exit
# Whatever looks slow is measured again before it is blamed.
"$hwlimits" slurm-stage suspects -o "$folder" "${{options[@]}}" || exit

"$hwlimits" fleet "$folder"{spec} || true
)",
      fmt::arg("arguments",
               request.sbatch_arguments.empty() ? "none" : printable(shell_line(request.sbatch_arguments))),
      fmt::arg("whole_nodes", whole_nodes), fmt::arg("minutes", minutes_for(request)),
      fmt::arg("program", shell_line({program})), fmt::arg("folder", shell_line({request.folder})),
      fmt::arg("options", shell_line(stage_options(request))), fmt::arg("budget", request.link_budget),
      fmt::arg("spec", request.spec ? " --spec " + shell_line({*request.spec}) : ""));
}

}  // namespace hwlimits
