#include "judge/pooling.hpp"

#include <gtest/gtest.h>

#include <random>

#include "analysis/ceilings.hpp"
#include "analysis/pooling.hpp"
#include "analysis/statistics.hpp"
#include "judge/facts.hpp"
#include "judge/rules/rules.hpp"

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

Result ceiling_pass(double value, Fields conditions = {}) {
  Result pass = pass_with(value, std::move(conditions));
  pass.metrics[0].figure = ceiling_of(std::vector(6, value), Better::higher);
  return pass;
}

Metric ceiling_over(const std::vector<double>& values) {
  std::vector<Result> passes;
  for (const double value : values) passes.push_back(ceiling_pass(value, {{"clock", value / 10}}));
  return pooled_of(passes).metrics.at(0);
}

TEST(Passes, IntervalsHoldTheTruthWhenPassesDriftAndSamplesDoNot) {
  std::mt19937 random(7);
  std::normal_distribution normal;
  for (const std::size_t count : {6, 9, 17}) {
    int held = 0;
    for (int run = 0; run < 2000; ++run) {
      std::vector<Figure> passes(count);
      for (auto& pass : passes) pass = median_of(std::vector(6, std::exp(0.1 * normal(random))));
      const Figure pooled = pool(passes, Better::higher, Pooling::passes);
      held += pooled.low <= 1 && pooled.high >= 1 ? 1 : 0;
    }
    EXPECT_NEAR(held / 2000.0, 0.95, 0.02) << count;
  }
}

TEST(Passes, AMedianIsThatOfTheMedianPassAndItsIntervalEndsAtThePasses) {
  const Metric metric =
      pooled_of({pass_with(10), pass_with(30), pass_with(11), pass_with(9), pass_with(12)}).metrics.at(0);
  EXPECT_EQ(metric.figure.value, 11);
  EXPECT_EQ(metric.figure.low, 9);
  EXPECT_EQ(metric.figure.high, 30);
  EXPECT_EQ(metric.figure.samples.size(), 5);
  EXPECT_EQ(number_in(metric.conditions, "passes"), 5);
}

TEST(Passes, ACeilingIsThatOfTheCalmestPassesWithTheirClock) {
  const Metric rate = ceiling_over({100, 55, 99, 60, 101, 98, 70, 97});
  EXPECT_EQ(rate.figure.value, 100);
  EXPECT_EQ(rate.figure.low, 97);
  EXPECT_EQ(rate.figure.high, 101);
  EXPECT_EQ(rate.figure.typical, 85);
  EXPECT_EQ(number_in(rate.conditions, "clock"), 10);
}

TEST(Passes, TheIntervalReachesAPassThatOnlyItsClockSlowed) {
  std::vector passes(6, ceiling_pass(100, {{pass_clock, 4e9}}));
  passes.push_back(ceiling_pass(90, {{pass_clock, 3.6e9}}));
  passes.push_back(ceiling_pass(50, {{pass_clock, 4e9}}));
  const Metric metric = pooled_of(passes).metrics.at(0);
  EXPECT_EQ(metric.figure.value, 100);
  EXPECT_EQ(metric.figure.low, 90);
  EXPECT_TRUE(is_sharp(metric, {}));
}

TEST(Passes, AFigureIsMarkedOnlyWhereNoPassWasCalm) {
  const Fields disturbed{{"disturbed", true}, {"lost_time", 0.5}};
  std::vector passes(3, ceiling_pass(5, disturbed));
  EXPECT_TRUE(pooled_of(passes).metrics.at(0).conditions.contains("disturbed"));
  passes.push_back(ceiling_pass(10));
  const Metric metric = pooled_of(passes).metrics.at(0);
  EXPECT_FALSE(metric.conditions.contains("disturbed"));
  EXPECT_EQ(metric.figure.high, 10);
}

TEST(Passes, AMedianAndItsTailComeFromOneCalmPass) {
  std::vector<Result> passes;
  for (const auto& [middle, tail] : {std::pair{4.0, 90.0}, {6.0, 7.0}, {3.0, 50.0}}) {
    passes.emplace_back().metrics = {
        {"a.middle", host, of_calmest_stretch({.value = middle}), "s", Better::lower},
        {"a.tail", host, of_calmest_stretch({.value = tail, .statistic = "p99"}), "s", Better::lower}};
  }
  const Result pooled = pool_passes(passes, {{.id = "a.middle", .unit = "s"}, {.id = "a.tail", .unit = "s"}});
  EXPECT_EQ(pooled.metrics.at(0).figure.value, 6);
  EXPECT_EQ(pooled.metrics.at(1).figure.value, 7);
}

TEST(Passes, AnIntervalEndsAtTheLimitButAFigureIsNeverClipped) {
  const auto limited_to = [](double limit) {
    std::vector passes{ceiling_pass(98), ceiling_pass(99), ceiling_pass(140), ceiling_pass(97)};
    for (auto& pass : passes) pass.metrics[0].limit = limit;
    return pooled_of(passes).metrics.at(0).figure;
  };
  EXPECT_EQ(limited_to(100).high, 100);
  EXPECT_EQ(limited_to(90).value, 99);
  EXPECT_EQ(limited_to(90).high, 140);
}

TEST(Passes, AFigureIsNeverBelowItsOwnCurveByMoreThanItsInterval) {
  std::vector passes(3, ceiling_pass(50));
  passes[0].curves.push_back(
      {.id = CurveId::stored("a.b"), .on = host, .unit = "B/s", .points = {{256, {.value = 100}}}});
  EXPECT_EQ(pooled_of(passes).metrics.at(0).figure.high, 100);
}

TEST(Passes, AFigureIsSharpOnceFiveOfSixPassesAgreeWithinItsLeastDifference) {
  const MetricSpec spec{.id = "a.b", .unit = "B/s", .least_difference = 0.05};
  EXPECT_FALSE(is_sharp(ceiling_over({100, 100, 100, 100, 100}), spec));
  EXPECT_TRUE(is_sharp(ceiling_over({100, 99, 97, 60, 98, 99}), spec));
  EXPECT_FALSE(is_sharp(ceiling_over({100, 99, 90, 60, 98, 99}), spec));
}

TEST(Passes, UnlikeOnesAreNotMixed) {
  const Fields huge{{"page_size", 1 << 21}};
  const Result pooled = pooled_of({pass_with(1, {{"page_size", 4096}}), pass_with(8, huge), pass_with(8, huge)});
  EXPECT_EQ(pooled.metrics.at(0).figure.low, 8);
  EXPECT_EQ(pooled.metrics.at(0).conditions.at("page_size"), huge.at("page_size"));
}

TEST(Passes, ABufferThatHadToShrinkDoesNotGiveTheCeiling) {
  const Result pooled = pooled_of({ceiling_pass(9, {{"shrunk", true}}), ceiling_pass(5), ceiling_pass(5)});
  EXPECT_EQ(pooled.metrics.at(0).figure.high, 5);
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
  const auto pooled = [](const std::vector<Figure>& passes) {
    Figure figure = pool(passes, Better::higher, Pooling::passes);
    figure.samples.clear();
    return figure;
  };
  std::vector passes(7, bracketed(32, 32, 40));
  passes.insert(passes.end(), {bracketed(8, 16, 20), bracketed(40, 48, 96)});
  EXPECT_EQ(pooled(passes), passes.front());
  EXPECT_EQ(pooled({bracketed(4, 4, 5), bracketed(6, 6, 7), bracketed(8, 9, 10)}), bracketed(4, 6, 9));
}

TEST(Passes, AClockThatFallsFromPassToPassIsNoticed) {
  const auto falls = [](double first, double last) {
    Result result = pooled_of(
        {pass_with(first, {}, "cpu.clock"), pass_with(3e9, {}, "cpu.clock"), pass_with(last, {}, "cpu.clock")});
    result.findings = findings_for(result);
    return result.finding("cpu.clock.falling") != nullptr;
  };
  EXPECT_TRUE(falls(3.5e9, 2.8e9));
  EXPECT_FALSE(falls(3.1e9, 3e9));
  EXPECT_FALSE(falls(2.8e9, 3.5e9));
}

TEST(Sustained, ARateThatEndsWellBelowItsStartIsThrottled) {
  const auto is_throttled = [](double at_start) {
    Result result = pass_with(80, {{"at_start", at_start}, {"seconds", 60.0}});
    result.findings = findings_for(result);
    return result.finding("load.throttled") != nullptr;
  };
  EXPECT_TRUE(is_throttled(100));
  EXPECT_FALSE(is_throttled(83));
}

}  // namespace
}  // namespace hwlimits
