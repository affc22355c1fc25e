#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <random>
#include <set>

#include "harness/sampling.hpp"
#include "judge/findings.hpp"
#include "result/error.hpp"
#include "result/hostlist.hpp"
#include "result/pairings.hpp"
#include "result/steps.hpp"
#include "result/text.hpp"

namespace hwlimits {
namespace {

std::vector<Point> curve_of(const std::function<double(double)>& time, double noise = 0, unsigned seed = 1) {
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
    const auto curve = curve_of(line, 0.05, seed);
    EXPECT_TRUE(find_jumps(curve).empty()) << seed;
    EXPECT_FALSE(find_slump(curve)) << seed;
  }
}

TEST(Steps, OneSlowPointIsNoStep) {
  EXPECT_TRUE(find_jumps(curve_of([](double size) { return line(size) * (size == 1024 ? 3 : 1); })).empty());
}

RC_GTEST_PROP(Steps, APlantedStepIsFoundAndNarrowed, ()) {
  const double at = std::round(std::pow(2, *rc::gen::inRange(40, 255) / 10.0));
  const double factor = *rc::gen::element(2.0, 4.0, 0.4);
  const auto time = [&](double size) { return line(size) * (size >= at ? factor : 1); };
  const auto jumps = find_jumps(curve_of(time, 0.01));
  RC_ASSERT(jumps.size() == 1U);
  const SizeRange range = narrow(jumps.front(), [&](std::vector<double> sizes) {
    std::transform(sizes.begin(), sizes.end(), sizes.begin(), time);
    return sizes;
  });
  RC_ASSERT(range.below < at);
  RC_ASSERT(at <= range.above);
  RC_ASSERT(range.above - range.below <= std::max(1.0, at / 64));
}

TEST(Steps, AGradualFallIsASlumpAndNoJump) {
  const auto curve =
      curve_of([](double size) { return line(size) * (1 + 1 / (1 + std::pow(4.0 * MiB / size, 1.5))); });
  EXPECT_TRUE(find_jumps(curve).empty());
  EXPECT_NEAR(std::log2(find_slump(curve).value().size.value), 22, 1);
}

TEST(Steps, TheFitRecoversALine) {
  const LineFit fit = fit_line(curve_of(line, 0.02)).value();
  EXPECT_NEAR(fit.latency.value, 1e-6, 2e-8);
  EXPECT_NEAR(fit.bandwidth.value, 5e9, 1e8);
}

std::string cause_of(Fields seen) {
  seen.insert({{"size", 4096.0}, {"ratio", 3.0}});
  Result result;
  result.curves.push_back(
      {.id = "mpi.step.1", .on = host, .conditions = seen, .points = {{4095, {.value = 1}}, {4096, {.value = 3}}}});
  return text_in(findings_for(result).at(0).evidence, "cause");
}

TEST(Steps, EachCauseNeedsItsExperiment) {
  EXPECT_EQ(cause_of({{"starts_waiting", true}}), "eager_limit");
  EXPECT_EQ(cause_of({{"reused_ratio", 1.03}, {"faults_below", 0}, {"faults_above", 8192}}), "allocation");
  EXPECT_EQ(cause_of({{"reused_ratio", 1.03}, {"faults_below", 0}, {"faults_above", 0}}), "unexplained");
  EXPECT_EQ(cause_of({{"reused_ratio", 2.9}, {"copy_share", 0.01}, {"faults_above", 8192}}), "protocol");
  EXPECT_EQ(cause_of({{"copy_share", 0.9}}), "unexplained");
  EXPECT_EQ(cause_of({{"gradual", true}, {"rotating_ratio", 1.1}}), "cache");
  EXPECT_EQ(cause_of({{"gradual", true}, {"rotating_ratio", 2.8}}), "unexplained");
}

TEST(Pairings, EveryoneMeetsEveryoneOnceInDisjointPairs) {
  for (std::size_t players = 0; players < 40; ++players) {
    std::set<Pairing> met;
    for (std::size_t round = 0; round < pairing_rounds(players); ++round) {
      std::set<std::size_t> busy;
      for (const auto& pair : pairings_of_round(players, round)) {
        EXPECT_TRUE(pair.first < pair.second && pair.second < players);
        EXPECT_TRUE(busy.insert(pair.first).second && busy.insert(pair.second).second && met.insert(pair).second);
      }
    }
    EXPECT_EQ(met.size(), players * (players - 1) / 2);
    EXPECT_LE(pairing_rounds(players), players);
  }
}

TEST(Hostlists, ReadAsSlurmWritesThem) {
  EXPECT_EQ(format_hostlist({"node204", "node017", "node203", "node017"}), "node[017,203-204]");
  EXPECT_EQ(format_hostlist({"n10", "n9", "login", "g099", "g100", "r1n1"}), "g[099-100],login,n[9-10],r1n1");
  EXPECT_EQ(join(parse_hostlist("r[1-2]n[08-09],x"), " "), "r1n08 r1n09 r2n08 r2n09 x");
  for (const char* bad : {"n[", "n]", "n[]", "n[3-1]", "n[a]", "n[1-99999999]", "a[1-999]b[1-999]"})
    EXPECT_THROW(parse_hostlist(bad), BadInput) << bad;
}

RC_GTEST_PROP(Hostlists, ComeBackAsTheSameNames, ()) {
  const auto name = rc::gen::nonEmpty(
      rc::gen::resize(5, rc::gen::container<std::string>(rc::gen::elementOf(std::string("n0019")))));
  const auto names = *rc::gen::container<std::set<std::string>>(name);
  const auto back = parse_hostlist(format_hostlist({names.begin(), names.end()}));
  RC_ASSERT(std::set(back.begin(), back.end()) == names);
  RC_ASSERT(back.size() == names.size());
}

RC_GTEST_PROP(Shell, QuotedWordsComeBackWhole, (const std::vector<std::string>& words)) {
  RC_ASSERT(shell_words(shell_line(words)) == words);
}

}  // namespace
}  // namespace hwlimits
