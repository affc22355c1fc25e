#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <random>

#include "memory/host/ladder.hpp"

namespace hwlimits {
namespace {

std::vector<Point> curve_of(const std::function<double(double)>& latency) {
  std::vector<Point> curve;
  for (const Bytes size : ladder_sizes(256 * MiB, 4))
    curve.push_back({static_cast<double>(size), {.value = latency(static_cast<double>(size))}});
  return curve;
}

/// Each step is a size and the latency up to it.
double staircase(double size, const std::vector<std::pair<Bytes, double>>& steps, double beyond) {
  for (const auto& [last, latency] : steps) {
    if (size <= static_cast<double>(last)) return latency;
  }
  return beyond;
}

bool none(const Levels& levels) { return !levels[0] && !levels[1] && !levels[2]; }

TEST(Ladder, FindsNoCacheInAFlatLineOrARamp) {
  EXPECT_TRUE(none(name_levels(curve_of([](double) { return 2e-9; }))));
  EXPECT_TRUE(none(name_levels(curve_of([](double size) { return 1e-11 * std::sqrt(size); }))));
}

TEST(Ladder, AHiddenLevelDoesNotPassOnItsName) {
  const auto curve = curve_of([](double size) {
    return staircase(size, {{32 * KiB, 1e-9}, {300 * KiB, 6e-14 * size}, {16 * MiB, 20e-9}}, 100e-9);
  });
  const Levels levels = name_levels(curve);
  EXPECT_EQ(levels[0].value().capacity.value().low, 32 * KiB);
  EXPECT_FALSE(levels[1]);
  EXPECT_EQ(levels[2].value().latency.value, 20e-9);
}

TEST(Ladder, RamThatKeepsRisingIsNoL3) {
  const auto curve = curve_of([](double size) {
    return staircase(size, {{48 * KiB, 2e-9}, {2 * MiB, 6e-9}, {32 * MiB, 110e-9}}, 260e-9);
  });
  const Levels levels = name_levels(curve);
  EXPECT_EQ(levels[1].value().capacity.value().value, 2 * MiB);
  EXPECT_FALSE(levels[2]);
}

TEST(Ladder, ATlbStepIsNoLevel) {
  const auto curve = curve_of([](double size) {
    return staircase(size, {{32 * KiB, 1e-9}, {256 * KiB, 4e-9}, {MiB, 6e-9}}, 90e-9);
  });
  const Levels levels = name_levels(curve);
  EXPECT_EQ(levels[1].value().capacity.value().value, MiB);
  EXPECT_FALSE(levels[2]);
}

RC_GTEST_PROP(Ladder, RecoversPlateausFromNoisyRampsWithSpikes, (unsigned seed)) {
  const std::array<double, 3> sizes{*rc::gen::element(32., 48., 64., 128.) * KiB,
                                    *rc::gen::element(1., 1.25, 2.) * MiB, *rc::gen::element(24., 32., 48.) * MiB};
  const std::array<double, 4> latencies{1.2e-9, *rc::gen::element(3.5e-9, 5e-9), *rc::gen::element(14e-9, 30e-9),
                                        120e-9};
  std::mt19937 random(seed);
  std::normal_distribution<double> noise(1, 0.02);
  std::vector<Point> curve;
  for (const Bytes size : ladder_sizes(512 * MiB, 4)) {
    const auto x = static_cast<double>(size);
    double latency = latencies[0];
    // Misses rise from none at the capacity to all at one and a half times it.
    for (int level = 0; level < 3; ++level)
      latency += (latencies[level + 1] - latencies[level]) * std::clamp(2 * (x / sizes[level] - 1), 0., 1.);
    curve.push_back({x, {.value = latency * noise(random)}});
  }
  curve[1 + random() % 6].figure.value *= 3;

  const Levels levels = name_levels(curve);
  for (int level = 0; level < 3; ++level) {
    RC_ASSERT(levels[level].has_value());
    const Figure capacity = levels[level]->capacity.value();
    RC_ASSERT(std::abs(levels[level]->latency.value / latencies[level] - 1) < 0.06);
    RC_ASSERT(*capacity.low <= 1.01 * sizes[level] && sizes[level] <= *capacity.high);
    RC_ASSERT(*capacity.high / *capacity.low <= 2.01);
  }
}

}  // namespace
}  // namespace hwlimits
