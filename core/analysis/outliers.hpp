// What is normal among like figures, and how far from it a figure must lie to be blamed.
#pragma once

#include <vector>

#include "result/result.hpp"

namespace hwlimits {

/// Fewer figures than this cannot show which of them is the odd one.
inline constexpr std::size_t min_peers = 4;

/// One or more measurements of the same thing.
struct Readings {
  std::size_t count = 0;
  double best = 0;
  double worst = 0;
  /// The better end of any one's interval.
  double optimistic = 0;

  void add(const Figure& figure, Better better);
};

struct Norm {
  double typical = 0;
  /// The standard deviation of the healthy figures, as a share of `typical`.
  double spread = 0;
  /// The shortfall beyond which a figure is slow.
  double threshold = 0;
  Better better = Better::higher;

  /// How much worse than typical, as a share of it; negative for a better figure.
  double shortfall(double value) const;
  /// One measurement must pass the threshold, and every one, with its interval, half of it.
  bool is_slow(const Readings& readings) const;
};

/// `comparisons` counts every figure in the fleet: the more there are, the farther the unluckiest healthy one lies.
Norm norm_of(std::vector<double> values, Better better, std::size_t comparisons, double least_shortfall);

}  // namespace hwlimits
