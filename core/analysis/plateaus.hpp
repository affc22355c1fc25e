// Reads cache levels off a curve of latency against working set.
#pragma once

#include <optional>
#include <vector>

#include "result/result.hpp"

namespace hwlimits {

struct Plateau {
  /// The working set at which the flat stretch starts.
  double begins = 0;
  /// A working set in the middle of it.
  double middle = 0;
  /// From the stretch's interior.
  Figure latency;
  /// Where the curve leaves it, bracketed; absent for a plateau that the curve never leaves.
  std::optional<Figure> capacity{};
};

/// Flat stretches of a curve sorted by x, each at least `min_rise` times slower than the one before. Smaller
/// rises, such as a TLB's, belong to the level that they follow. A ramp yields no plateau.
std::vector<Plateau> find_plateaus(const std::vector<Point>& curve, double min_rise);

/// The same for a curve whose sizes double or lie farther apart, and so has too few points for a flat stretch. A
/// level ends in each step that rises by half and is steeper than its neighbours. Only the step's two sizes are
/// known to bracket the capacity, so the estimate is their middle on a log scale.
std::vector<Plateau> plateaus_between_steps(const std::vector<Point>& curve);

/// The x at which a rising curve first reaches `level`, bracketed by its neighbouring points.
std::optional<Figure> first_crossing(const std::vector<Point>& curve, double level);

/// The share of its top rate from which a job counts as large enough, as the names gpu.fill.* define it.
inline constexpr double knee_share = 0.9;

/// The least x at which a curve of rates has that share of its top, bracketed. The top is the second highest point,
/// which one lucky point cannot move. Nothing where the curve still climbs at its end, so that the top is unknown.
std::optional<Figure> knee_of(const std::vector<Point>& curve);

}  // namespace hwlimits
