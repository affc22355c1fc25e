#pragma once

#include <optional>
#include <set>
#include <string>

#include "machine/inventory.hpp"
#include "support/text.hpp"

namespace hwlimits {

struct CpuDesign {
  /// An x86 vendor's name, or an Arm implementer's number.
  std::string vendor;
  std::int64_t family = 0;
  std::int64_t model = 0;
  /// Arm's number for the core.
  std::string part{};

  static CpuDesign of_this_machine() {
    const auto number = [](const char* key) { return leading_integer(cpu_field(key)).value_or(0); };
    return {cpu_field("vendor_id") + cpu_field("CPU implementer"), number("cpu family"), number("model"),
            cpu_field("CPU part")};
  }
};

/// The bits that all of a core's multiply-add pipes take in one cycle, from the vendors' optimisation guides.
/// Nothing for a design that is not listed. Skylake to Cooper Lake Xeons and Zen 5 are sold with one or two 512-bit
/// units under one model number, so there `widest_gains` tells: whether 512-bit vectors outran 256-bit ones.
inline std::optional<int> fma_bits_per_cycle(const CpuDesign& cpu, bool widest_gains) {
  const int one_or_two_units = widest_gains ? 1024 : 512;
  if (cpu.vendor == "AuthenticAMD") {
    if (cpu.family == 0x17) return cpu.model < 0x30 ? 256 : 512;
    if (cpu.family == 0x19) return 512;
    if (cpu.family == 0x1A) return one_or_two_units;
  }
  if (cpu.vendor == "GenuineIntel" && cpu.family == 6) {
    const std::set<std::int64_t> haswell_to_comet_lake{0x3C, 0x3F, 0x3D, 0x4F, 0x4E, 0x5E, 0x8E, 0x9E, 0xA5};
    const std::set<std::int64_t> ice_lake_to_granite_rapids_xeon{0x6A, 0x8F, 0xCF, 0xAD};
    if (haswell_to_comet_lake.contains(cpu.model)) return 512;
    if (cpu.model == 0x55) return one_or_two_units;
    if (ice_lake_to_granite_rapids_xeon.contains(cpu.model)) return 1024;
  }
  if (cpu.vendor == "0x41") {
    const bool neoverse_n1_or_n2 = cpu.part == "0xd0c" || cpu.part == "0xd49";
    const bool neoverse_v1_or_v2 = cpu.part == "0xd40" || cpu.part == "0xd4f";
    if (neoverse_n1_or_n2 || neoverse_v1_or_v2) return neoverse_v1_or_v2 ? 512 : 256;
  }
  return {};
}

}  // namespace hwlimits
