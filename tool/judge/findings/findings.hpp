// Explains a result in plain words. Each finding says what was seen, the likely cause and what to do.
#pragma once

#include <vector>

#include "result/result.hpp"

namespace hwlimits {

/// Warnings first, then notes.
std::vector<Finding> findings_for(const Result& result);

}  // namespace hwlimits
