// The one way to make one figure of several that measured the same thing.
#pragma once

#include <vector>

#include "result/figure.hpp"

namespace hwlimits {

enum class Pooling {
  /// Samples taken back to back share the machine's state of that second, so each pass counts as one observation.
  /// Figures with a `typical` go by their calmest passes, and the others by their median pass.
  passes,
  /// Whole runs go by their median, and no interval is narrower than the runs' own allow.
  runs,
  /// Another tool's repeats combine as that tool combines its own, by their statistic.
  repeats
};

Figure pool(const std::vector<Figure>& figures, Better better, Pooling pooling);

}  // namespace hwlimits
