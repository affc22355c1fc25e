#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <random>

#include "analysis/plateaus.hpp"
#include "analysis/steps.hpp"
#include "harness/sampling.hpp"

namespace hwlimits {
namespace {

std::vector<Point> sweep_of(const std::function<double(double)>& time, double noise = 0, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  std::vector<Point> curve;
  for (const Bytes size : size_sweep(1, 128 * MiB, 2)) {
    std::vector<double> samples(min_samples);
    for (double& sample : samples) sample = time(static_cast<double>(size)) * (1 + noise * normal(random));
    curve.push_back({static_cast<double>(size), median_of(samples)});
  }
  return curve;
}

double line(double size) { return 1e-6 + size / 5e9; }

TEST(Steps, LinearGrowthHasNone) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    const auto curve = sweep_of(line, 0.05, seed);
    EXPECT_TRUE(find_jumps(curve).empty()) << seed;
    EXPECT_FALSE(find_slump(curve)) << seed;
  }
}

TEST(Steps, OneSlowPointIsNoStep) {
  EXPECT_TRUE(find_jumps(sweep_of([](double size) { return line(size) * (size == 1024 ? 3 : 1); })).empty());
}

double rate_on_line(double size) { return size / line(size); }

TEST(Knee, LiesWhereTheRateHasNineTenthsOfItsTopWhateverOneLuckyPointSays) {
  auto curve = sweep_of(rate_on_line);
  EXPECT_NEAR(knee_of(curve).value_or(Figure{}).value, 45e3, 1e3);
  curve[curve.size() - 5].figure.value *= 1.5;
  EXPECT_NEAR(knee_of(curve).value_or(Figure{}).value, 45e3, 1e3);
}

TEST(Knee, IsUnknownWhileTheRateClimbsAndIsTheFirstPointOfAFlatCurve) {
  EXPECT_FALSE(knee_of(sweep_of([](double size) { return size; })));
  EXPECT_EQ(knee_of(sweep_of([](double) { return 5e9; })).value_or(Figure{}).value, 1);
}

RC_GTEST_PROP(Steps, APlantedStepIsFoundAndNarrowed, ()) {
  const double at = std::round(std::pow(2, *rc::gen::inRange(40, 255) / 10.0));
  const double factor = *rc::gen::element(2.0, 4.0, 0.4);
  const auto time = [&](double size) { return line(size) * (size >= at ? factor : 1); };
  const auto jumps = find_jumps(sweep_of(time, 0.01));
  RC_ASSERT(jumps.size() == 1U);
  const SizeRange range = narrow(jumps.front(), [&](std::vector<double> sizes) {
                            std::transform(sizes.begin(), sizes.end(), sizes.begin(), time);
                            return sizes;
                          }).value_or(SizeRange{});
  RC_ASSERT(range.below < at);
  RC_ASSERT(at <= range.above);
  RC_ASSERT(range.above - range.below <= std::max(1.0, at / 64));
}

TEST(Steps, ASmallStepDoesNotHideALargeJumpNearIt) {
  const SizeRange jump{16.0 * MiB, 32.0 * MiB, 9};
  EXPECT_FALSE(accounts_for({20.0 * MiB, 21.0 * MiB, 1.6}, jump));
  EXPECT_FALSE(accounts_for({20.0 * MiB, 21.0 * MiB, 0.1}, jump));
  EXPECT_FALSE(accounts_for({32.0 * MiB, 33.0 * MiB, 9}, jump));
  EXPECT_TRUE(accounts_for({31.0 * MiB, 32.0 * MiB, 7}, jump));
}

TEST(Steps, AGradualFallIsASlumpAndNoJump) {
  const auto curve =
      sweep_of([](double size) { return line(size) * (1 + 1 / (1 + std::pow(4.0 * MiB / size, 1.5))); });
  EXPECT_TRUE(find_jumps(curve).empty());
  EXPECT_NEAR(std::log2(find_slump(curve).value().size.value), 22, 1);
}

TEST(Steps, TheFitRecoversALine) {
  const LineFit fit = fit_line(sweep_of(line, 0.02)).value();
  EXPECT_NEAR(fit.latency.value, 1e-6, 2e-8);
  EXPECT_NEAR(fit.bandwidth.value, 5e9, 1e8);
}

}  // namespace
}  // namespace hwlimits
