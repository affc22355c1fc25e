#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "result/result.hpp"

namespace hwlimits {

/// Reads a warp's width off the slowdown against the length of the runs of threads that branch alike. A warp that
/// holds both kinds takes twice as long; nothing comes back unless the curve is that clean step.
inline std::optional<double> width_from_divergence(const std::vector<Point>& slowdowns) {
  const auto step = std::find_if(slowdowns.begin(), slowdowns.end(),
                                 [](const Point& point) { return point.figure.value <= 1.6; });
  const bool stays_low =
      std::all_of(step, slowdowns.end(), [](const Point& point) { return point.figure.value < 1.25; });
  if (step == slowdowns.begin() || step == slowdowns.end() || !stays_low) return {};
  return step->x;
}

}  // namespace hwlimits
