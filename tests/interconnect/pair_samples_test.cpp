#include <gtest/gtest.h>

#include "analysis/statistics.hpp"
#include "interconnect/pair_samples.hpp"

namespace hwlimits {
namespace {

PairSamples samples_of(int cores, int cores_a_socket) {
  PairSamples samples;
  for (int a = 0; a < cores; ++a) {
    for (int b = a + 1; b < cores; ++b) {
      const Cpu first{.package = a / cores_a_socket};
      const Cpu second{.package = b / cores_a_socket};
      samples.add(first, second, {first.package == second.package ? 48.0 : 142.0});
    }
  }
  return samples;
}

TEST(CoreToCore, TwoSocketsGiveANearHeadlineAndAFarFigure) {
  EXPECT_EQ(median(samples_of(32, 16).headline()), 48);
  EXPECT_EQ(median(samples_of(32, 16).across), 142);
  EXPECT_TRUE(samples_of(16, 16).across.empty());
  EXPECT_EQ(median(samples_of(4, 1).headline()), 142);
}

}  // namespace
}  // namespace hwlimits
