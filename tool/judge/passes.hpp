// Joins what one benchmark measured in several passes. Samples taken back to back share the machine's mood of that
// second, so each pass counts as one observation, however many samples it has.
#pragma once

#include <vector>

#include "result/result.hpp"

namespace hwlimits {

/// The fewest passes whose spread gives a usable interval.
inline constexpr std::size_t min_passes = 3;

/// Their median, with a 95% interval for it that is never narrower than that of all their samples together.
Figure pool_figures(const std::vector<Figure>& passes);

/// Each pass is the result that a benchmark's binary printed. Disturbed passes count only where too few are calm.
Result pool_passes(const std::vector<Result>& passes, const std::vector<MetricSpec>& specs);

}  // namespace hwlimits
