// Without --machine, the few limits that a profile needs are measured quickly.
#pragma once

#include "judge/profile/profile.hpp"
#include "runner/request.hpp"

namespace hwlimits::profiling {

/// Those of page faults, and for --threads what the machine itself gains from more.
void measure_host_limits(const RunRequest& measuring, bool for_scaling, Profile& profile);
/// The others wait until a run has shown what it uses.
void measure_used_limits(const RunRequest& measuring, Profile& profile);

}  // namespace hwlimits::profiling
