// How much of the machine this process is allowed, and who else is using it.
#pragma once

#include <optional>
#include <vector>

#include "support/units.hpp"

namespace hwlimits {

Bytes usable_memory();
/// What can be allocated without swapping or passing a cgroup's limit.
Bytes available_memory();
/// What is plugged in, which is more than the OS can use.
Bytes installed_memory();
/// A guess at that, for a system that does not say.
Bytes plausible_memory(Bytes usable);
std::optional<Bytes> cgroup_memory_limit();
/// CPUs' worth of time that the tightest cgroup quota grants.
std::optional<double> cpu_quota();

/// Seconds since boot that these CPUs ran user code or were taken by the hypervisor.
std::optional<double> user_and_stolen_seconds(const std::vector<int>& cpu_ids);
/// The same for the kernel's code, without interrupts. It is 0 on Windows, which counts those and idling with it.
double kernel_seconds(const std::vector<int>& cpu_ids);
/// Whether the whole system has no more than that many threads ready to run just now. False where it does not say.
bool runs_at_most(std::size_t threads);
/// Seconds so far that a cgroup's quota has held its processes back.
double throttled_seconds();
/// Seconds that the calling thread has been on a CPU. Nothing where that clock is too coarse to judge a sample by,
/// as in some sandboxes.
std::optional<double> thread_cpu_seconds();

}  // namespace hwlimits
