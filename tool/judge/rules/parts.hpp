// The ratings in parts.csv, for where a system hides them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hwlimits {

/// A product's name or id, spelt as the patterns of parts.csv expect it.
struct PartName {
  explicit PartName(std::string_view name);

  std::string text;
};

/// parts.csv says what each means, and which names have it.
enum class Trait {
  instinct,
  nvidia_hbm,
  nvidia,
  radeon,
  mig,
  virtual_gpu,
  low_power,
  boosts_until_hot,
  cpu_boosts_until_hot,
  cut_matrix_units,
  mining_card,
  desktop,
  sixteen_lanes,
  intel,
  chiplets,
  cloud
};

bool has_trait(const PartName& name, Trait trait);

struct CpuPart {
  /// Of one socket.
  std::optional<double> channels;
  /// Transfers a second.
  std::optional<double> memory_speed;
};

struct GpuPart {
  std::optional<double> memory_peak;
  std::optional<double> nvlinks;
  /// Bytes a second, one way.
  std::optional<double> nvlink_rate;
};

/// Empty for a part that is not listed.
CpuPart cpu_part(const PartName& id, const PartName& name);
GpuPart gpu_part(const PartName& name);

}  // namespace hwlimits
