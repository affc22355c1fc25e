#pragma once

#include <algorithm>
#include <vector>

#include "analysis/statistics.hpp"

namespace hwlimits {

/// What interruptions cost a core that did the same work again and again.
struct Jitter {
  /// Of its time.
  double share = 0;
  /// The longest single delay.
  double worst = 0;
};

/// A changing clock moves a quantum by some percent, so only those that took a quarter longer than usual count.
inline Jitter jitter_of(const std::vector<double>& quanta) {
  const double usual = median(quanta);
  double total = 0;
  double lost = 0;
  double worst = 0;
  for (const double seconds : quanta) {
    total += seconds;
    worst = std::max(worst, seconds - usual);
    if (seconds > 1.25 * usual) lost += seconds - usual;
  }
  return {std::max(lost, worst) / total, worst};
}

}  // namespace hwlimits
