#pragma once

#include <string>

#include "cli/table.hpp"
#include "result/result.hpp"

namespace hwlimits {

/// About one screen: the figures, then the findings, then what was not measured and why.
std::string summary_of(const Result& result, const Style& style);

}  // namespace hwlimits
