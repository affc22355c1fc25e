#include "analysis/peers.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "analysis/dips.hpp"
#include "analysis/statistics.hpp"

namespace hwlimits {
namespace {

std::vector<double> noisy_peers(std::size_t count, double noise, std::mt19937& random) {
  std::lognormal_distribution<double> factor(0, noise);
  std::vector<double> values(count);
  for (double& value : values) value = 100 * factor(random);
  return values;
}

Norm norm_of_rates(const std::vector<double>& values, std::size_t figures_each = 1) {
  return norm_among(values, {Better::higher, figures_each * values.size(), 0.05});
}

std::size_t odd_count(const std::vector<double>& values, const Norm& norm) {
  return std::ranges::count_if(values, [&](double value) { return norm.shortfall(value) > norm.threshold; });
}

TEST(Peers, TheCentreAndTheSpreadAreThoseOfTheHealthyFigures) {
  std::mt19937 random(1);
  auto values = noisy_peers(2000, 0.02, random);
  for (std::size_t i = 0; i < 600; ++i) values[i] *= 0.3 + 0.0005 * static_cast<double>(i);
  const Norm norm = norm_of_rates(values);
  EXPECT_NEAR(norm.typical, 100, 0.3);
  EXPECT_NEAR(norm.spread, 0.02, 0.0015);
  EXPECT_EQ(odd_count(values, norm), 600);
}

TEST(Peers, HealthyFleetsOfAnySizeSeldomHaveAnOddOne) {
  std::mt19937 random(2);
  for (const std::size_t count : {8, 30, 200}) {
    int alarms = 0;
    for (int fleet = 0; fleet < 500; ++fleet) {
      const auto values = noisy_peers(count, 0.02, random);
      alarms += odd_count(values, norm_of_rates(values)) > 0 ? 1 : 0;
    }
    EXPECT_LE(alarms, 10) << count;
  }
}

TEST(Peers, OneThatIsAFifthSlowerIsFoundAmongTwoAsAmongAThousand) {
  std::mt19937 random(3);
  for (const std::size_t count : {2, 3, 4, 8, 1000}) {
    auto values = noisy_peers(count, 0.01, random);
    values.back() *= 0.8;
    EXPECT_EQ(odd_count(values, norm_of_rates(values)), 1) << count;
  }
}

TEST(Peers, AFastMinorityIsTheNormButOneFastPeerIsNot) {
  std::mt19937 random(4);
  auto values = noisy_peers(40, 0.01, random);
  values[0] *= 1.5;
  EXPECT_EQ(odd_count(values, norm_of_rates(values)), 0);
  for (std::size_t i = 1; i < 5; ++i) values[i] *= 1.5;
  EXPECT_EQ(odd_count(values, norm_of_rates(values)), 35);
  EXPECT_EQ(odd_count(values, norm_among(values, {Better::higher, 40, 0.05, false})), 0);
}

TEST(Peers, ATimeIsJudgedAsItsRateWouldBe) {
  std::mt19937 random(5);
  const auto rates = noisy_peers(50, 0.2, random);
  std::vector<double> times;
  for (const double rate : rates) times.push_back(1 / rate);
  const Norm of_rates = norm_of_rates(rates);
  const Norm of_times = norm_among(times, {Better::lower, 50, 0.05});
  EXPECT_NEAR(of_rates.typical * of_times.typical, 1, 1e-9);
  EXPECT_NEAR((1 - of_rates.threshold) * (1 + of_times.threshold), 1, 1e-9);
}

TEST(Peers, MoreComparisonsAndFewerPeersRaiseTheThreshold) {
  std::mt19937 random(6);
  const auto values = noisy_peers(8, 0.04, random);
  EXPECT_GT(norm_of_rates(values, 1000).threshold, norm_of_rates(values).threshold);
  std::vector<double> many;
  for (int copy = 0; copy < 20; ++copy) many.insert(many.end(), values.begin(), values.end());
  EXPECT_GT(norm_of_rates(values, 20).threshold, norm_of_rates(many).threshold);
}

TEST(Peers, AFigureOfZeroIsOddAndAllZerosHaveNoNorm) {
  const std::vector<double> values{100, 101, 99, 100, 0};
  EXPECT_EQ(odd_count(values, norm_of_rates(values)), 1);
  EXPECT_EQ(norm_of_rates({0, 0, 0, 0}).typical, 0);
}

TEST(Peers, ManyThatAreAlikeAreAGroupAndATailIsNot) {
  const Norm norm{100, 0.01, 0.1};
  EXPECT_TRUE(slow_group_in({60, 61, 59, 60}, 40, norm));
  EXPECT_FALSE(slow_group_in({60, 61, 59, 60}, 41, norm));
  EXPECT_FALSE(slow_group_in({88, 80, 70, 50}, 40, norm));
}

TEST(Dips, ALossIsGrossOnlyBeyondTheReachOfTheFleetsOwnDips) {
  EXPECT_FALSE(Dips({}, 1000).is_gross(0.3));
  EXPECT_TRUE(Dips({0.11, 0.12, 0.13}, 1000).is_gross(0.34));
  const Dips wide({0.1, 0.15, 0.2, 0.26, 0.32, 0.36}, 1000);
  EXPECT_FALSE(wide.is_gross(0.55));
  EXPECT_TRUE(wide.is_gross(0.6));
}

TEST(Dips, AnExponentialTailSeldomHasAGrossDip) {
  std::mt19937 random(7);
  std::exponential_distribution<double> depth(1 / 0.06);
  int alarms = 0;
  for (int fleet = 0; fleet < 1000; ++fleet) {
    std::vector<double> losses(50);
    for (double& loss : losses) loss = -std::expm1(-0.05 - depth(random));
    alarms += Dips(losses, 10'000).is_gross(std::ranges::max(losses)) ? 1 : 0;
  }
  EXPECT_LE(alarms, 40);
}

TEST(Dips, APowerLawReachesFurtherThanABoundedTail) {
  std::vector<double> power_law;
  std::vector<double> bounded;
  for (int rank = 1; rank <= 60; ++rank) {
    power_law.push_back(0.2 / std::sqrt(rank));
    bounded.push_back(0.2 - rank / 400.0);
  }
  EXPECT_FALSE(Dips(power_law, 10'000).is_gross(0.5));
  EXPECT_TRUE(Dips(bounded, 10'000).is_gross(0.5));
}

TEST(Dips, TheChanceOfADipIsNeverZeroAndLeavesOutTheOneInQuestion) {
  const Dips dips({0.1, 0.1, 0.3}, 100);
  EXPECT_DOUBLE_EQ(dips.chance_of(0.1, 0), 0.04);
  EXPECT_DOUBLE_EQ(dips.chance_of(0.3, 1), 0.01);
  EXPECT_DOUBLE_EQ(dips.chance_of(0.9, 0), 0.01);
}

TEST(Distributions, HaveTheValuesOfTheTables) {
  EXPECT_NEAR(student_t_for_tail(0.025, 10), 2.228, 0.001);
  EXPECT_NEAR(sigmas_for_tail(0.25), 0.6745, 0.0001);
  EXPECT_NEAR(sigma_of_truncated_normal(3), 0.9866, 0.0001);
  EXPECT_NEAR(binomial_tail(2, 10, 0.1), 0.2639, 0.0001);
  EXPECT_NEAR(sigma_by_median_deviation({-2, -1, 1, 1, 50}), 1.4826, 0.0001);
}

TEST(Peers, AboutHalfOfAllThatAreSlowAreSeenWhicheverSideHasTheMiddleOne) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(1, 0.005);
  for (int trial = 0; trial < 600; ++trial) {
    std::vector<double> values;
    for (int node = 0; node < 200; ++node) values.push_back(noise(random) * (node < 80 + trial % 40 ? 0.5 : 1));
    const Norm norm = norm_among(values, {Better::higher, 1000, 0.05});
    ASSERT_NEAR(norm.typical, 1, 0.01) << trial;
    ASSERT_LT(norm.threshold, 0.1) << trial;
  }
}

}  // namespace
}  // namespace hwlimits
