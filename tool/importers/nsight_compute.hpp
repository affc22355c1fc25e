#pragma once

#include "importers/csv.hpp"
#include "judge/roofline/roofline.hpp"

namespace hwlimits {

/// A kernel's launches are summed, and it stands under the roof of the precision that it uses most. A launch
/// that lacks a counter is left out, with a warning that starts with its line.
std::vector<UserKernel> read_nsight_compute(const CsvTable& table, std::vector<std::string>& warnings);

}  // namespace hwlimits
