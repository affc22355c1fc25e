// What the kernel counts and senses on the host, as gpu_monitor.hpp has it for a card. What it does not offer is
// absent.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace hwlimits {

/// Counts since boot, each by the part that keeps it. Judge the difference between two readings.
struct HostErrors {
  using Counts = std::map<std::string, std::int64_t>;

  /// By memory controller.
  Counts ram_corrected;
  Counts ram_uncorrected;
  /// By the module's label. Some drivers count only here.
  Counts module_corrected;
  Counts module_uncorrected;
  /// For heat, by core and by package.
  Counts throttle_events;
  Counts throttled_milliseconds;
  /// Whether a package is as hot as it may get. The kernel counts throttling only as it begins and ends, so only
  /// this shows throttling that never ends.
  std::optional<bool> is_at_heat_limit;
};

HostErrors read_host_errors();

/// Of the hottest CPU package.
std::optional<double> cpu_celsius();

/// The power of all CPU packages. Since Linux 5.10 only root can read it.
class CpuPowerMeter {
 public:
  /// The mean since the last call.
  std::optional<double> watts();

 private:
  std::map<std::string, std::int64_t> microjoules_;
  double read_at_ = 0;
};

}  // namespace hwlimits
