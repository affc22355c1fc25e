// The login node's side: sbatch and squeue.
#pragma once

#include "cluster/job.hpp"

namespace hwlimits {

/// Returns the job's id. Throws Error with sbatch's reason.
std::string submit_job(const SlurmRequest& request, const Path& script);
/// Prints the job's state and stages until it ends, or a stop signal arrives.
void follow_job(const std::string& job, const Path& log);

}  // namespace hwlimits
