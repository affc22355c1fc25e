// What a vendor's runtime reports in its own way, or cannot run. None of this needs the vendor's headers.
#pragma once

#include <string>
#include <vector>

#include "device/device.hpp"

namespace hwlimits {

/// Architectures are numbers such as 75 for sm_75. Empty where the build has code for the card.
std::string why_too_old_for_cuda(int architecture, int oldest_built);

/// ROCm counts RDNA's work-group processors, each of which is two compute units. `target` is such as "gfx1030".
void count_compute_units(DeviceInfo& device, const std::string& target);

/// Fills in what ROCm does not report of that target: the registers of a compute unit, and the last cache.
void add_amd_design(DeviceInfo& device, const std::string& target);

/// HIP loads the kernels card by card, and stops at the first for which the build has no code. So that card is
/// unusable, and all after it too.
void mark_cards_without_code(std::vector<DeviceInfo>& devices, const std::vector<std::string>& built);

}  // namespace hwlimits
