#include "machine/limits.hpp"

#include "machine/windows/win32.hpp"
// It needs the header above.
#include <winternl.h>
#include <x86intrin.h>

#include <algorithm>
#include <array>
#include <map>

#include "machine/clock.hpp"
#include "machine/topology.hpp"
#include "machine/windows/processor_groups.hpp"
#include "support/error.hpp"

namespace hwlimits {
namespace {

MEMORYSTATUSEX memory_status() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  if (!GlobalMemoryStatusEx(&status)) throw Error("cannot read the size of memory: {}", last_error_text());
  return status;
}

/// Of CPUs in the calling thread's group, which is the only one that the call shows.
std::optional<std::int64_t> user_ticks_of(const std::vector<int>& cpu_ids) {
  std::array<SYSTEM_PROCESSOR_PERFORMANCE_INFORMATION, cpus_a_group> times{};
  if (NtQuerySystemInformation(SystemProcessorPerformanceInformation, times.data(), sizeof times, nullptr) != 0)
    return {};
  std::int64_t ticks = 0;
  for (const int id : cpu_ids) ticks += times.at(id % cpus_a_group).UserTime.QuadPart;
  return ticks > 0 ? std::optional(ticks) : std::nullopt;
}

std::optional<ULONG64> thread_cycles() {
  ULONG64 cycles = 0;
  return QueryThreadCycleTime(GetCurrentThread(), &cycles) && cycles > 0 ? std::optional(cycles) : std::nullopt;
}

/// Windows does not promise that its cycles have a fixed length. They have where they are the time-stamp counter's,
/// which a spin that nothing interrupts shows.
std::optional<double> thread_cycles_a_second() {
  for (int trial = 0; trial < 5 && thread_cycles(); ++trial) {
    const double started = now_seconds();
    const ULONG64 first_cycle = thread_cycles().value_or(0);
    const ULONG64 first_stamp = __rdtsc();
    while (now_seconds() < started + 1e-3) {
    }
    const auto stamps = static_cast<double>(__rdtsc() - first_stamp);
    const auto cycles = static_cast<double>(thread_cycles().value_or(0) - first_cycle);
    const double seconds = now_seconds() - started;
    if (std::abs(cycles / stamps - 1) < 0.02 && seconds < 1.01e-3) return stamps / seconds;
  }
  return {};
}

}  // namespace

Bytes usable_memory() { return memory_status().ullTotalPhys; }

/// Windows promises no more memory than RAM and the page file can back.
Bytes available_memory() {
  const MEMORYSTATUSEX status = memory_status();
  return std::min(status.ullAvailPhys, status.ullAvailPageFile);
}

Bytes installed_memory() {
  ULONGLONG kibibytes = 0;
  // This is the firmware's word, which a virtual machine may lack.
  GetPhysicallyInstalledSystemMemory(&kibibytes);
  return kibibytes * KiB > usable_memory() ? kibibytes * KiB : plausible_memory(usable_memory());
}

std::optional<Bytes> cgroup_memory_limit() { return {}; }
std::optional<double> cpu_quota() { return {}; }
double throttled_seconds() { return 0; }

bool runs_at_most(std::size_t /*threads*/) { return false; }

std::optional<double> user_and_stolen_seconds(const std::vector<int>& cpu_ids) {
  std::map<int, std::vector<int>> groups;
  for (const int id : cpu_ids) groups[id / cpus_a_group].push_back(id);
  std::int64_t total = 0;
  try {
    for (const auto& [group, members] : groups) {
      const auto pin = groups.size() > 1 ? std::optional<Pin>(std::in_place, members) : std::nullopt;
      const auto ticks = user_ticks_of(members);
      if (!ticks) return {};
      total += *ticks;
    }
  } catch (const Skip&) {
    return {};
  }
  return seconds_of_ticks(total);
}

double kernel_seconds(const std::vector<int>& /*cpu_ids*/) { return 0; }

/// GetThreadTimes() moves in steps of 16 ms.
std::optional<double> thread_cpu_seconds() {
  static const auto rate = thread_cycles_a_second();
  const auto cycles = rate ? thread_cycles() : std::nullopt;
  return cycles ? std::optional(static_cast<double>(*cycles) / *rate) : std::nullopt;
}

}  // namespace hwlimits
