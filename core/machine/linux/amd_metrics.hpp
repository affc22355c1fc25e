// amdgpu's binary file gpu_metrics. The layouts are those of gpu_metrics_v1_* in Linux's kgd_pp_interface.h.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "machine/files.hpp"

namespace hwlimits {

class AmdMetricsTable {
 public:
  /// Ticks of the firmware's clock: all of them, and those spent under each throttler.
  struct Residency {
    std::uint32_t ticks;
    std::uint32_t external_alarm;
    std::uint32_t power;
    std::uint32_t socket_heat;
    std::uint32_t regulator_heat;
    std::uint32_t memory_heat;
  };

  explicit AmdMetricsTable(const Path& path);

  std::optional<std::uint64_t> throttle_bits() const;
  std::optional<Residency> residency() const;
  std::vector<bool> links_up() const;

 private:
  /// A number of so many bytes. The driver fills those that the card lacks with ones.
  std::optional<std::uint64_t> number_at(std::size_t offset, std::size_t width) const;
  std::vector<std::uint64_t> numbers_at(std::size_t offset, std::size_t width, std::size_t count) const;
  void read_attributes();

  std::string bytes_;
  /// The second number of a version 1.x, and otherwise 0.
  int revision_ = 0;
  /// By the ids of amdgpu_metrics_attr_id, under which version 1.9 lists its fields.
  std::map<std::uint64_t, std::vector<std::uint64_t>> attributes_;
};

}  // namespace hwlimits
