#include "judge/passes.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "analysis/noise.hpp"
#include "analysis/statistics.hpp"
#include "judge/findings/findings.hpp"
#include "judge/meaning.hpp"

namespace hwlimits {
namespace {

Result pass_with(double value, Fields conditions = {}, const char* id = "a.b") {
  Result pass;
  pass.metrics.push_back({.id = id,
                          .on = host,
                          .figure = median_of(std::vector(6, value)),
                          .unit = "B/s",
                          .better = Better::higher,
                          .conditions = std::move(conditions)});
  return pass;
}

Result pooled_of(const std::vector<Result>& passes) {
  return pool_passes(passes, {{.id = "a.b", .unit = "B/s", .meaning = {"page_size"}}});
}

const Fields disturbed{{"disturbed", true}};

TEST(Passes, IntervalsHoldTheTruthWhenPassesDriftAndSamplesDoNot) {
  std::mt19937 random(7);
  std::normal_distribution normal;
  for (const std::size_t count : {3, 4, 5, 9}) {
    int held = 0;
    for (int run = 0; run < 2000; ++run) {
      std::vector<Figure> passes(count);
      for (auto& pass : passes) pass = median_of(std::vector(6, std::exp(0.1 * normal(random))));
      const Figure pooled = pool_figures(passes);
      held += pooled.low <= 1 && pooled.high >= 1 ? 1 : 0;
    }
    EXPECT_NEAR(held / 2000.0, 0.95, 0.02) << count;
  }
}

TEST(Passes, TheFigureIsTheMedianPassAndNotTheBest) {
  const Metric metric =
      pooled_of({pass_with(10), pass_with(30), pass_with(11), pass_with(9), pass_with(12)}).metrics.at(0);
  EXPECT_EQ(metric.figure.value, 11);
  EXPECT_LE(metric.figure.low, 9);
  EXPECT_GE(metric.figure.high, 30);
  EXPECT_EQ(metric.figure.samples.size(), 30);
  EXPECT_EQ(number_in(metric.conditions, "passes"), 5);
}

Metric of_the_core(const std::vector<double>& values, Better better = Better::higher) {
  std::vector<Result> passes;
  for (const double value : values) passes.emplace_back(pass_with(value)).metrics[0].better = better;
  return pool_passes(passes, {{.id = "a.b", .unit = "B/s", .scatter = Scatter::core}}).metrics.at(0);
}

TEST(Passes, WhereTheCoreIsTheLimitOnlyTheFasterHalfCounts) {
  const Metric rate = of_the_core({100, 55, 99, 60, 101, 98, 70});
  EXPECT_EQ(rate.figure.value, 99.5);
  EXPECT_GT(rate.figure.low, 95);
  EXPECT_EQ(number_in(rate.conditions, "faster_half_of"), 7);
  EXPECT_EQ(of_the_core({10, 19, 11, 30, 12}, Better::lower).figure.value, 11);
  EXPECT_EQ(of_the_core({100, 55, 99, 61}).figure.value, 80);
}

TEST(Passes, TheFasterHalfsIntervalHoldsItsTrueMedian) {
  std::mt19937 random(7);
  std::normal_distribution even;
  std::exponential_distribution stalls;
  // Each with its upper quartile.
  const std::vector<std::pair<std::function<double()>, double>> kinds{
      {[&] { return even(random); }, 0.6745}, {[&] { return -stalls(random); }, std::log(0.75)}};
  for (const auto& [noise, quartile] : kinds) {
    for (const std::size_t count : {5, 6, 7, 8, 12}) {
      int held = 0;
      for (int run = 0; run < 1000; ++run) {
        std::vector<double> half(count);
        for (double& value : half) value = std::exp(0.1 * (noise() - quartile));
        std::sort(half.rbegin(), half.rend());
        half.resize(count / 2 + 1);
        const Figure figure = median_of_faster_half(half, count);
        held += figure.low <= 1 && figure.high >= 1 ? 1 : 0;
      }
      EXPECT_GT(held, 925) << count;
    }
  }
}

TEST(Passes, DisturbedOnesCountOnlyWhereTooFewAreCalm) {
  std::vector passes{pass_with(5, disturbed), pass_with(6, disturbed), pass_with(5, disturbed), pass_with(10)};
  EXPECT_TRUE(pooled_of(passes).metrics.at(0).conditions.contains("disturbed"));
  passes.push_back(pass_with(10));
  Metric metric = pooled_of(passes).metrics.at(0);
  EXPECT_EQ(metric.figure.value, 10);
  EXPECT_LE(metric.figure.low, 5);
  passes.push_back(pass_with(10));
  metric = pooled_of(passes).metrics.at(0);
  EXPECT_EQ(metric.figure.low, 10);
  EXPECT_FALSE(metric.conditions.contains("disturbed"));
}

TEST(Passes, UnlikeOnesAreNotMixed) {
  const Fields huge{{"page_size", 1 << 21}};
  const Result pooled = pooled_of({pass_with(1, {{"page_size", 4096}}), pass_with(8, huge), pass_with(8, huge)});
  EXPECT_EQ(pooled.metrics.at(0).figure.low, 8);
  EXPECT_EQ(pooled.metrics.at(0).conditions.at("page_size"), huge.at("page_size"));
}

TEST(Passes, ALowerBoundDoesNotPartTheFastOnesFromTheSlow) {
  const Fields bound{{"lower_bound", true}};
  const Metric metric = pooled_of({pass_with(27), pass_with(28, bound), pass_with(29, bound)}).metrics.at(0);
  EXPECT_EQ(metric.figure.value, 28);
  EXPECT_TRUE(metric.conditions.contains("lower_bound"));
}

TEST(Passes, WhatMostCouldNotResolveIsAbsent) {
  Result missed;
  missed.unmeasured.push_back({"a.b", host, "", "unresolved"});
  EXPECT_TRUE(pooled_of({missed, pass_with(1), missed}).metrics.empty());
  EXPECT_EQ(pooled_of({missed, pass_with(1), missed}).unmeasured.size(), 1);
  EXPECT_TRUE(pooled_of({missed, pass_with(1), pass_with(1)}).unmeasured.empty());
}

TEST(Passes, ABracketIsTheUsualOneAndHoldsTheUsualEstimates) {
  const Figure usual = bracketed(32, 32, 40);
  EXPECT_EQ(pool_figures({usual, bracketed(8, 16, 20), usual, usual, bracketed(40, 48, 96)}), usual);
  EXPECT_EQ(pool_figures({bracketed(4, 4, 5), bracketed(6, 6, 7), bracketed(8, 9, 10)}), bracketed(4, 6, 9));
}

TEST(Passes, AClockThatFallsFromPassToPassIsNoticed) {
  const auto falls = [](double first, double last) {
    Result result = pooled_of(
        {pass_with(first, {}, "cpu.clock"), pass_with(3e9, {}, "cpu.clock"), pass_with(last, {}, "cpu.clock")});
    result.findings = findings_for(result);
    return has_finding(result, "cpu.clock.falling");
  };
  EXPECT_TRUE(falls(3.5e9, 2.8e9));
  EXPECT_FALSE(falls(3.1e9, 3e9));
  EXPECT_FALSE(falls(2.8e9, 3.5e9));
}

TEST(Sustained, ARateThatEndsWellBelowItsStartIsThrottled) {
  const auto is_throttled = [](double at_start) {
    Result result = pass_with(80, {{"at_start", at_start}, {"seconds", 60.0}});
    result.findings = findings_for(result);
    return has_finding(result, "load.throttled");
  };
  EXPECT_TRUE(is_throttled(100));
  EXPECT_FALSE(is_throttled(83));
}

}  // namespace
}  // namespace hwlimits
