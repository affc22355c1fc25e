#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <random>

#include "machine/files.hpp"
#include "memory/host/ladder.hpp"
#include "result/result_json.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::vector<Point> curve_of(const std::function<double(double)>& latency, Bytes largest = 256 * MiB) {
  std::vector<Point> curve;
  for (const Bytes size : ladder_sizes(largest, 4))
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

/// 0 for a level that is absent.
std::array<double, 3> sizes_of(const Levels& levels) {
  std::array<double, 3> sizes{};
  for (int level = 0; level < cache_levels; ++level) {
    if (const auto& plateau = levels[level]) sizes[level] = plateau->capacity.value().value;
  }
  return sizes;
}

TEST(Ladder, ATiltFromTlbMissesDoesNotEndALevel) {
  const auto curve = curve_of([](double size) {
    const double tilted = 4e-9 * std::pow(std::max(1.0, size / (256 * KiB)), 0.3);
    return staircase(size, {{32 * KiB, 1.3e-9}, {2 * MiB, tilted}, {32 * MiB, 22e-9}}, 90e-9);
  });
  EXPECT_EQ(sizes_of(name_levels(curve)), (std::array<double, 3>{32 * KiB, 2 * MiB, 32 * MiB}));
}

TEST(Ladder, ALevelBetweenL1AndL2IsNeitherOfThem) {
  for (const double cycles : {16, 17, 18, 20}) {
    const auto curve = curve_of([&](double size) {
      return 0.2e-9 * staircase(size, {{48 * KiB, 4}, {192 * KiB, 9}, {3 * MiB, cycles}, {32 * MiB, 84}}, 500);
    });
    const Levels levels = name_levels(curve);
    EXPECT_EQ(sizes_of(levels), (std::array<double, 3>{48 * KiB, 3 * MiB, 32 * MiB})) << cycles;
    EXPECT_DOUBLE_EQ(levels[1].value().latency.value, 0.2e-9 * cycles);
  }
}

TEST(Ladder, ASmallL2BeforeAQuickL3KeepsItsName) {
  const auto curve = curve_of([](double size) {
    return 0.3e-9 * staircase(size, {{32 * KiB, 4}, {256 * KiB, 12}, {3 * MiB, 26}}, 250);
  });
  EXPECT_EQ(sizes_of(name_levels(curve)), (std::array<double, 3>{32 * KiB, 256 * KiB, 3 * MiB}));
}

TEST(Ladder, AGuestsSliverOfTheL3ShowsAsAShoulder) {
  const auto with_l3_up_to = [](Bytes last, Bytes reported) {
    const auto curve = curve_of([&](double size) {
      const double beyond_l2 = size <= static_cast<double>(last) ? 24e-9 : 110e-9;
      // The L2 still holds its share of a larger buffer.
      if (size > MiB) return std::lerp(beyond_l2, 4.5e-9, MiB / size);
      return staircase(size, {{32 * KiB, 1.3e-9}}, 4.5e-9);
    });
    const Levels levels = name_levels(curve);
    EXPECT_NEAR(sizes_of(levels)[1], 1.2 * MiB, 0.35 * MiB);
    EXPECT_FALSE(levels[2]);
    return narrow_last_level(curve, levels, reported);
  };
  EXPECT_NEAR(with_l3_up_to(3 * MiB, 36 * MiB).value().capacity.value().value, 3 * MiB, 0.5 * MiB);
  EXPECT_FALSE(with_l3_up_to(3 * MiB, 0));
  EXPECT_FALSE(with_l3_up_to(0, 36 * MiB));
}

TEST(Ladder, ARealH100sCachesAreFound) {
  const Result result = parse_result(read_user_file(HWLIMITS_RESULTS "/h100-sxm.json", 16 * MiB), "h100");
  const auto plateaus = find_plateaus(result.curve("gpu.latency", Place("cuda:0"))->points, 1.5);
  ASSERT_GE(plateaus.size(), 3);
  EXPECT_NEAR(plateaus[0].latency.value, 16.3e-9, 0.2e-9);
  EXPECT_NEAR(plateaus[0].capacity.value().value, 224 * KiB, 32 * KiB);
  EXPECT_NEAR(plateaus[1].latency.value, 140e-9, 1e-9);
  // One of the two halves of its 50 MiB is near.
  EXPECT_NEAR(plateaus[1].capacity.value().value, 25 * MiB, 4 * MiB);
}

TEST(Ladder, FindsALargeL3) {
  for (const Bytes l3 : {96 * MiB, 128 * MiB, 260 * MiB, 320 * MiB, 480 * MiB, 504 * MiB}) {
    const auto latency = [&](double size) {
      return staircase(size, {{48 * KiB, 1.2e-9}, {2 * MiB, 4e-9}, {l3, 33e-9}}, 120e-9);
    };
    const auto size = static_cast<double>(l3);
    EXPECT_NEAR(sizes_of(name_levels(curve_of(latency, 4 * l3)))[2], size, 0.15 * size);
  }
}

TEST(Ladder, ACoarseCurveGivesOnlyTheSizesThatItShows) {
  std::vector<Point> curve;
  for (const double kib : {32, 256, 1024, 2048, 4096, 131072, 393216, 655360, 1048576, 2097152}) {
    const double size = kib * KiB;
    curve.push_back(
        {size, {.value = staircase(size, {{48 * KiB, 1.2e-9}, {2 * MiB, 4e-9}, {504 * MiB, 33e-9}}, 120e-9)}});
  }
  const Levels levels = name_levels(curve);
  EXPECT_FALSE(levels[0]);
  EXPECT_EQ(levels[1].value().capacity.value().low, 2 * MiB);
  EXPECT_EQ(levels[1].value().capacity.value().high, 4 * MiB);
  EXPECT_EQ(levels[2].value().capacity.value().low, 384 * MiB);
  EXPECT_EQ(levels[2].value().capacity.value().high, 640 * MiB);
}

TEST(Ladder, ACurveOfFewSizesGivesTheLevelsInItsNarrowGapsOnly) {
  // Four nodes share each line, which draws the steps out, so that no stretch between the L1 and the L3 is flat.
  const std::vector<std::pair<double, double>> kibibytes_and_nanoseconds{
      {16, 2}, {64, 4.2}, {128, 5.3}, {256, 8}, {512, 15}, {8192, 19}, {16384, 20}, {32768, 65}, {65536, 100}};
  std::vector<Point> curve;
  curve.reserve(kibibytes_and_nanoseconds.size());
  for (const auto& [size, latency] : kibibytes_and_nanoseconds)
    curve.push_back({size * KiB, {.value = 1e-9 * latency}});
  const Levels levels = name_levels(curve);
  EXPECT_FALSE(levels[0].has_value());
  EXPECT_EQ(levels[1].value().capacity.value().low, 256 * KiB);
  EXPECT_EQ(levels[1].value().capacity.value().high, 512 * KiB);
  EXPECT_EQ(levels[2].value().capacity.value().low, 16 * MiB);
}

struct RealCurve {
  const char* name;
  /// 0 where there is no such level, or the curve has no point near its end.
  std::array<double, 3> sizes;
};

TEST(Ladder, RealMachinesLevelsAreWithinAFactorOfOneAndAHalf) {
  const char* samples = std::getenv("HWLIMITS_SAMPLES");
  if (samples == nullptr) GTEST_SKIP() << "HWLIMITS_SAMPLES names no folder of sample curves";
  const std::vector<RealCurve> machines{{"ryzen-9850x3d", {48 * KiB, MiB, 96 * MiB}},
                                        {"apple-m2-pro", {128 * KiB, 16 * MiB, 0}},
                                        {"xeon-8559c-emerald-rapids", {48 * KiB, 2 * MiB, 320 * MiB}},
                                        // This curve leaves the L3 at a third of its 504 MiB, one die's share.
                                        {"xeon-6985p-granite-rapids", {0, 2 * MiB, 168 * MiB}},
                                        {"xeon-8168-skylake", {0, MiB, 33 * MiB}},
                                        {"graviton4", {64 * KiB, 2 * MiB, 36 * MiB}}};
  for (const auto& [name, sizes] : machines) {
    std::vector<Point> curve;
    for (const auto& line : split(read_setting(fmt::format("{}/curves/{}.csv", samples, name)), '\n')) {
      if (!leading_integer(line)) continue;
      const auto cells = split(line, ',');
      curve.push_back({std::stod(cells[0]), {.value = 1e-9 * std::stod(cells[1])}});
    }
    const auto found = sizes_of(name_levels(curve));
    for (int level = 0; level < cache_levels; ++level) {
      EXPECT_LE(found[level], 1.5 * sizes[level]) << name << " L" << level + 1;
      EXPECT_GE(found[level], sizes[level] / 1.5) << name << " L" << level + 1;
    }
  }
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
