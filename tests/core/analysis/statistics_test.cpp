#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "analysis/plateaus.hpp"
#include "analysis/statistics.hpp"
#include "support/error.hpp"

namespace hwlimits {
namespace {

std::vector<double> one_to(std::size_t count) {
  std::vector<double> samples(count);
  std::iota(samples.rbegin(), samples.rend(), 1);
  return samples;
}

TEST(Statistics, IntervalsMatchTheBinomialTables) {
  EXPECT_FALSE(median_of(one_to(1)).low);
  for (const auto& [count, low, high] : {std::tuple{3, 1, 3}, {6, 1, 6}, {9, 2, 8}, {17, 5, 13}, {100, 40, 61}}) {
    const Figure figure = median_of(one_to(count));
    EXPECT_EQ(figure.value, (count + 1) / 2.0);
    EXPECT_EQ(figure.low, low);
    EXPECT_EQ(figure.high, high);
  }
  EXPECT_FALSE(p99_of(one_to(367)).high);
  EXPECT_EQ(p99_of(one_to(368)).high, 368);
  EXPECT_NEAR(p99_of(one_to(100001)).value, 99001, 1e-6);
  EXPECT_NEAR(p99_of(one_to(100001)).low.value(), 98938, 2);
}

TEST(Statistics, RefusesSamplesThatAreNotNumbers) {
  EXPECT_THROW(median_of({1, INFINITY, 2}), Error);
  EXPECT_THROW(median_of({}), Error);
}

TEST(Distributions, MatchTheirTables) {
  EXPECT_NEAR(student_t_for_tail(0.025, 2), 4.303, 0.001);
  EXPECT_NEAR(student_t_for_tail(0.025, 30), 2.042, 0.001);
  EXPECT_NEAR(sigmas_for_tail(0.00135), 3, 0.001);
}

TEST(Crossing, InterpolatesOnALogScale) {
  const std::vector<Point> curve{{1, {.value = 1}}, {4, {.value = 2}}, {16, {.value = 6}}};
  EXPECT_EQ(first_crossing(curve, 4), bracketed(4, 8, 16));
  EXPECT_FALSE(first_crossing(curve, 7));
  EXPECT_FALSE(first_crossing(curve, 0.5));
}

}  // namespace
}  // namespace hwlimits
