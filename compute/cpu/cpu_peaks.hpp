#pragma once

#include <optional>
#include <set>
#include <string>

#include "machine/inventory.hpp"
#include "support/text.hpp"

namespace hwlimits {

/// The bits that all of a core's multiply-add pipes take in one cycle, from the vendors' optimisation guides.
/// Nothing for a design that is not listed, or whose products differ, as Skylake's and Zen 5's do.
inline std::optional<int> fma_bits_per_cycle() {
  const std::string vendor = cpu_field("vendor_id");
  const auto family = leading_integer(cpu_field("cpu family")).value_or(0);
  const auto model = leading_integer(cpu_field("model")).value_or(0);
  if (vendor == "AuthenticAMD" && family == 0x17) return model < 0x30 ? 256 : 512;
  if (vendor == "AuthenticAMD" && family == 0x19) return 512;
  if (vendor == "GenuineIntel" && family == 6) {
    const std::set<std::int64_t> haswell_to_comet_lake{0x3C, 0x3F, 0x3D, 0x4F, 0x4E, 0x5E, 0x8E, 0x9E, 0xA5};
    const std::set<std::int64_t> ice_lake_to_granite_rapids_xeon{0x6A, 0x8F, 0xCF, 0xAD};
    if (haswell_to_comet_lake.contains(model)) return 512;
    if (ice_lake_to_granite_rapids_xeon.contains(model)) return 1024;
  }
  if (cpu_field("CPU implementer") == "0x41") {
    const std::string part = cpu_field("CPU part");
    const bool neoverse_n1_or_n2 = part == "0xd0c" || part == "0xd49";
    const bool neoverse_v1_or_v2 = part == "0xd40" || part == "0xd4f";
    if (neoverse_n1_or_n2 || neoverse_v1_or_v2) return neoverse_v1_or_v2 ? 512 : 256;
  }
  return {};
}

}  // namespace hwlimits
