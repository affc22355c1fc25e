#pragma once

#include "cluster/job.hpp"

namespace hwlimits {

/// The batch script, which runs `program`'s stages one after another.
std::string job_script(const SlurmRequest& request, const Path& program);

}  // namespace hwlimits
