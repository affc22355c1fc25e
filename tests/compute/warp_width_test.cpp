#include <gtest/gtest.h>

#include <cmath>

#include "compute/gpu/warp_width.hpp"

namespace hwlimits {
namespace {

std::optional<double> width_of(const std::vector<double>& slowdowns) {
  std::vector<Point> curve;
  curve.reserve(slowdowns.size());
  for (const double slowdown : slowdowns) curve.push_back({std::exp2(curve.size()), {.value = slowdown}});
  return width_from_divergence(curve);
}

TEST(Warp, NeedsOneCleanStep) {
  EXPECT_EQ(width_of({2, 2, 2, 2, 2, 1, 1, 1}), 32);
  EXPECT_EQ(width_of({1.9, 2, 1.8, 2, 2, 1.7, 1.1, 1}), 64);
  EXPECT_FALSE(width_of({1, 1, 1, 1, 1, 1, 1, 1}));
  EXPECT_FALSE(width_of({2, 2, 2, 2, 2, 2, 2, 2}));
  EXPECT_FALSE(width_of({2, 2, 2, 1.5, 1, 1, 1, 1}));
  EXPECT_FALSE(width_of({2, 2, 1, 2, 2, 1, 1, 1}));
}

}  // namespace
}  // namespace hwlimits
