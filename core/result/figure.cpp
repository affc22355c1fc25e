#include "result/figure.hpp"

#include <cmath>

namespace hwlimits {

double Figure::spread() const { return low && high && value != 0 ? (*high - *low) / 2 / std::abs(value) : 0; }

Figure exactly(double value) { return {.value = value, .statistic = "exact"}; }

Figure bracketed(double low, double value, double high) {
  return {.value = value, .low = low, .high = high, .statistic = "estimate"};
}

}  // namespace hwlimits
