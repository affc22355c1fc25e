#include "judge/rules/rules.hpp"

#include <gtest/gtest.h>

#include "support/text.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

Metric metric(const char* id, double low, double value, double high, const char* base_unit = unit::bytes) {
  return {id, host, {value, low, high}, base_unit};
}

/// The finding's message; empty when there is none.
std::string said(const Result& result, const std::string& id) {
  for (const auto& finding : findings_for(result)) {
    if (finding.id == id) return finding.message;
  }
  return {};
}

Result with_scaling(const std::vector<double>& rates) {
  Result result;
  result.curves.push_back({"ram.scaling.triad", host});
  for (const double rate : rates)
    result.curves[0].points.push_back({static_cast<double>(result.curves[0].points.size() + 1), {.value = rate}});
  return result;
}

TEST(Findings, AnEmptyResultHasNone) { EXPECT_TRUE(findings_for({}).empty()); }

TEST(Findings, SayWhereBandwidthSaturates) {
  EXPECT_TRUE(
      said(with_scaling({7, 9.5, 10, 10}), "ram.saturation")
          .starts_with("One core takes 70% of RAM bandwidth. Memory-bound code won't scale far past 2 threads"));
  EXPECT_TRUE(said(with_scaling({1, 2, 3, 4}), "ram.saturation")
                  .starts_with("One core takes 25% of RAM bandwidth. It still grows at 4 threads"));
  EXPECT_EQ(said(with_scaling({1}), "ram.saturation"), "");
}

TEST(Findings, ACacheIsSmallOnlyWhenItsWholeBracketIs) {
  Result result;
  result.facts = {{"l3.reported_size", host, 32 * MiB}};
  result.metrics = {metric("l3.size", 6 * MiB, 8 * MiB, 12 * MiB)};
  EXPECT_TRUE(said(result, "cache.smaller_than_reported")
                  .starts_with("The L3 behaves like 8 MiB, not the reported 32 MiB, probably because"));
  Result guest = result;
  guest.set({"machine.virtual", host, true});
  EXPECT_EQ(said(guest, "cache.smaller_than_reported"), "");
  result.metrics[0].figure.high = 28 * MiB;
  EXPECT_EQ(said(result, "cache.smaller_than_reported"), "");
}

TEST(Findings, ASizeToBlockForMustHaveRepeatedInCalmPasses) {
  const auto said_of = [](const Fields& conditions, double other_load = 0) {
    Result result;
    result.facts = {{"l2.reported_size", host, MiB}};
    result.benchmarks = {{.id = "a", .on = host, .seconds = 10, .other_load = other_load}};
    result.metrics = {metric("l2.size", 256 * KiB, 256 * KiB, 320 * KiB)};
    result.metrics[0].conditions = conditions;
    return said(result, "cache.smaller_than_reported");
  };
  const char* advice = "Size cache blocks by the measured figure.";
  EXPECT_TRUE(said_of({{"passes", 3}}).ends_with(advice));
  EXPECT_TRUE(said_of({}).ends_with("it is partitioned."));
  EXPECT_EQ(said_of({{"passes", 3}, {"disturbed", true}}), "");
  EXPECT_EQ(said_of({{"passes", 3}}, 0.5), "");
  EXPECT_TRUE(said_of({{"passes", 3}, {"ran_alone", true}}, 0.5).ends_with(advice));
}

TEST(Findings, ASmallGuestGetsNoAdviceThatItsPlacementWouldFlip) {
  Result guest = with_scaling({7, 9.5, 10, 10});
  guest.facts = {{"machine.virtual", host, true}};
  EXPECT_EQ(said(guest, "ram.saturation"), "");
}

TEST(Findings, AFigureIsAboveItsLimitOnlyBeyondNoise) {
  Result result;
  result.metrics = {metric("gpu.bandwidth.read", 99, 104, 110, unit::bandwidth)};
  result.metrics[0].limit = 100;
  EXPECT_EQ(said(result, "metric.above_limit"), "");
  result.metrics[0].limit = 90;
  EXPECT_NE(said(result, "metric.above_limit").find("104 B/s, above its theoretical limit of 90.0 B/s"),
            std::string::npos);
}

TEST(Findings, NoiseComesFromOtherLoadOrWideIntervals) {
  Result result;
  result.benchmarks = {{.id = "a", .on = host, .seconds = 10, .other_load = 0.02}};
  result.metrics = {metric("a", 1, 2, 3), metric("b", 2, 2, 2), metric("c", 2, 2, 2)};
  EXPECT_EQ(said(result, "machine.noisy"), "");
  result.benchmarks[0].other_load = 0.4;
  EXPECT_NE(said(result, "machine.noisy").find("40%"), std::string::npos);
  result.benchmarks.clear();
  append(result.metrics, std::vector{metric("d", 1, 2, 3), metric("e", 1, 2, 3)});
  EXPECT_TRUE(said(result, "machine.noisy").starts_with("3 of 5 figures"));
}

TEST(Findings, PowersaveIsAFaultOnlyWhereItHoldsTheClockDown) {
  Result result;
  result.facts = {{"cpu.governor", host, "powersave"}, {"cpu.frequency_driver", host, "intel_pstate"}};
  EXPECT_EQ(said(result, "cpu.governor"), "");
  result.set({"cpu.frequency_driver", host, "acpi-cpufreq"});
  EXPECT_NE(said(result, "cpu.governor"), "");
}

TEST(Findings, AClockThatFallsUnderMatrixLoadIsExplained) {
  Result result;
  result.facts = {{"gpu.name", Place("cuda:0"), "card"}};
  result.metrics = {{"gpu.flops.fp32", Place("cuda:0"), {}, unit::flops},
                    {"gpu.flops.matrix.fp16", Place("cuda:0"), {}, unit::flops}};
  result.metrics[0].conditions["clock"] = 1.98e9;
  result.metrics[1].conditions["clock"] = 1.95e9;
  EXPECT_EQ(said(result, "gpu.clock_drop"), "");
  result.metrics[1].conditions["clock"] = 1.65e9;
  EXPECT_TRUE(said(result, "gpu.clock_drop").starts_with("The clock falls from 1.98 GHz to 1.65 GHz"));
}

TEST(Findings, ALinkThatTheDataOutrunsIsNotBlamed) {
  Result result;
  result.facts = {{"gpu.name", Place("cuda:0"), "card"},
                  {"pcie.width", Place("cuda:0"), 1},
                  {"pcie.card_width", Place("cuda:0"), 16},
                  {"pcie.generation", Place("cuda:0"), 4},
                  {"pcie.card_generation", Place("cuda:0"), 4}};
  result.metrics = {{"gpu.h2d.pinned", Place("cuda:0"), {.value = 1.7e9}, unit::bandwidth}};
  result.metrics[0].limit = 2e9;
  EXPECT_NE(said(result, "pcie.link.narrow"), "");
  result.metrics[0].figure.value = 25e9;
  EXPECT_EQ(said(result, "pcie.link.narrow"), "");
  EXPECT_NE(said(result, "metric.above_limit"), "");
}

TEST(Findings, HealthAndTheFindingAgreeAtEveryShareOfALink) {
  for (int percent = 20; percent <= 90; ++percent) {
    Result result;
    result.complete = true;
    const Place card = Place::gpu("cuda", 0);
    result.facts = {{"gpu.name", card, "card"}, {"pcie.width", card, 16}, {"pcie.generation", card, 4}};
    result.metrics = {{"gpu.h2d.pinned", card, {.value = (percent + 0.5) / 100 * 31.5e9}, unit::bandwidth}};
    result.findings = findings_for(result);
    const Health health = health_of(result);
    // The slot is hidden, so only a third of the link is sure.
    const Verdict if_short = percent < 33 ? Verdict::fail : Verdict::warn;
    const Verdict expected = percent < 55 ? if_short : Verdict::pass;
    EXPECT_EQ(health.checks.front().verdict, expected) << percent;
    EXPECT_EQ(result.finding("pcie.link.underused") != nullptr, is_amiss(expected)) << percent;
    EXPECT_EQ(notices_of(result, health).size(), is_amiss(expected) ? 1 : 0) << percent;
  }
}

TEST(Findings, ThoseOfAStoredFileAreShownAsStored) {
  Result result;
  result.complete = true;
  result.facts = {{"machine.on_battery", host, true}};
  result.findings = {{"machine.on_battery", host, "warning", "Old words."},
                     {"from.a.later.version", host, "info", "New."}};
  const auto notices = notices_of(result, health_of(result));
  ASSERT_EQ(notices.size(), 2);
  EXPECT_EQ(notices[0].text, "Old words.");
  EXPECT_EQ(notices[1].text, "New.");
}

}  // namespace
}  // namespace hwlimits
