#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "compute/warp_width.hpp"
#include "memory/ladder.hpp"
#include "result/error.hpp"

namespace hwlimits {
namespace {

std::vector<Point> curve_of(const std::function<double(double)>& latency) {
  std::vector<Point> curve;
  for (const Bytes size : ladder_sizes(256 * MiB, 4))
    curve.push_back({static_cast<double>(size), {.value = latency(static_cast<double>(size))}});
  return curve;
}

bool none(const Levels& levels) { return !levels[0] && !levels[1] && !levels[2]; }

TEST(Ladder, FindsNoCacheInAFlatLineOrARamp) {
  EXPECT_TRUE(none(name_levels(curve_of([](double) { return 2e-9; }))));
  EXPECT_TRUE(none(name_levels(curve_of([](double size) { return 1e-11 * std::sqrt(size); }))));
}

TEST(Ladder, AHiddenLevelDoesNotPassOnItsName) {
  const auto curve = curve_of([](double size) {
    return size <= 32 * KiB ? 1e-9 : size <= 300 * KiB ? 6e-14 * size : size <= 16 * MiB ? 20e-9 : 100e-9;
  });
  const Levels levels = name_levels(curve);
  EXPECT_EQ(levels[0].value().capacity.value().low, 32 * KiB);
  EXPECT_FALSE(levels[1]);
  EXPECT_EQ(levels[2].value().latency.value, 20e-9);
}

TEST(Ladder, RamThatKeepsRisingIsNoL3) {
  const auto curve = curve_of([](double size) {
    return size <= 48 * KiB ? 2e-9 : size <= 2 * MiB ? 6e-9 : size <= 32 * MiB ? 110e-9 : 260e-9;
  });
  const Levels levels = name_levels(curve);
  EXPECT_EQ(levels[1].value().capacity.value().value, 2 * MiB);
  EXPECT_FALSE(levels[2]);
}

TEST(Ladder, ATlbStepIsNoLevel) {
  const auto curve = curve_of([](double size) {
    return size <= 32 * KiB ? 1e-9 : size <= 256 * KiB ? 4e-9 : size <= MiB ? 6e-9 : 90e-9;
  });
  const Levels levels = name_levels(curve);
  EXPECT_EQ(levels[1].value().capacity.value().value, MiB);
  EXPECT_FALSE(levels[2]);
}

TEST(Crossing, InterpolatesOnALogScale) {
  const std::vector<Point> curve{{1, {.value = 1}}, {4, {.value = 2}}, {16, {.value = 6}}};
  EXPECT_EQ(first_crossing(curve, 4), bracketed(4, 8, 16));
  EXPECT_FALSE(first_crossing(curve, 7));
  EXPECT_FALSE(first_crossing(curve, 0.5));
}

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

std::vector<double> one_to(std::size_t count) {
  std::vector<double> samples(count);
  std::iota(samples.rbegin(), samples.rend(), 1);
  return samples;
}

TEST(Statistics, IntervalsMatchTheBinomialTables) {
  EXPECT_FALSE(median_of(one_to(5)).low);
  for (const auto& [count, low, high] : {std::tuple{6, 1, 6}, {9, 2, 8}, {17, 5, 13}, {100, 40, 61}}) {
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

}  // namespace
}  // namespace hwlimits
