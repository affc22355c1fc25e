#include "harness/watch.hpp"
#include "analysis/statistics.hpp"

#include <gtest/gtest.h>

namespace hwlimits {
namespace {

struct Moment {
  double value;
  double issue_rate = 6;
  double lost = 0;
};

/// Plays the moments in order, one to a sample of a second, and repeats the last.
Figure watched(Watch& watch, const std::vector<Moment>& moments, std::size_t spare, const Cpus& cpus = {Cpu{}}) {
  std::size_t taken = 0;
  CoreProbe now{.clock = 3e9, .issue_rate = moments.front().issue_rate};
  const auto measure = [&] {
    const Moment& moment = moments[std::min(taken++, moments.size() - 1)];
    now = {now.wall + 1, now.cpu_time + 1 - moment.lost, now.clock, moment.issue_rate};
    return moment.value;
  };
  return watch.sample(measure, min_samples, spare, cpus, [&] { return std::vector(cpus.size(), now); });
}

TEST(Watch, RetakesWhatWasPreemptedAndCountsTheLostTime) {
  Watch watch;
  const Figure figure = watched(watch, {{5, 6, 0.5}, {5, 6, 0.5}, {10}}, 12);
  EXPECT_EQ(figure.samples, std::vector(6, 10.0));
  EXPECT_FALSE(figure.disturbed);
  EXPECT_EQ(watch.lost_share(), 1 / 8.0);
  EXPECT_EQ(watch.clock(), 3e9);
}

TEST(Watch, ASlowSampleOnACalmCoreIsKept) {
  Watch watch;
  EXPECT_EQ(watched(watch, {{1}, {2}, {3}, {4}, {5}, {6}, {100}}, 12).samples,
            std::vector({1., 2., 3., 4., 5., 6.}));
}

TEST(Watch, ASharedCoreIsRetakenAndMarkedWhenItStaysShared) {
  Watch watch;
  watched(watch, {{10}}, 0);
  EXPECT_EQ(watch.calm_rates.at(0), 6);
  EXPECT_EQ(watched(watch, {{6, 3.5}, {6, 3.5}, {7}, {10}}, 12).samples, std::vector(6, 10.0));
  const Figure figure = watched(watch, {{6, 3.5}}, 12);
  EXPECT_TRUE(figure.disturbed);
  EXPECT_EQ(figure.samples.size(), 6);
}

TEST(Watch, SaysHowMuchALastingDisturbanceTook) {
  Watch watch;
  watch.calm_rates[0] = 6;
  EXPECT_EQ(watched(watch, {{6, 4.5}}, 12).disturbed, (Disturbance{.lost_slots = 0.25}));
  EXPECT_EQ(watched(watch, {{6, 6, 0.5}}, 12).disturbed, Disturbance{.lost_time = 0.5});
}

TEST(Watch, OneHighProbeDoesNotMakeEveryCoreLookShared) {
  Watch watch;
  EXPECT_FALSE(watched(watch, {{10}, {10, 9}, {10}, {10, 11}, {10}}, 12).disturbed);
  EXPECT_FALSE(watched(watch, {{10}}, 12).disturbed);
}

TEST(Watch, ATeamOnBothThreadsOfACoreDoesNotDisturbItself) {
  Watch watch;
  watch.calm_rates[0] = 6;
  EXPECT_FALSE(watched(watch, {{10, 3}}, 12, {{.id = 0, .core = 0}, {.id = 1, .core = 0}}).disturbed);
  EXPECT_TRUE(watched(watch, {{10, 3}}, 12, {{.id = 0, .core = 0}, {.id = 1, .core = 1}}).disturbed);
}

TEST(Watch, WorksOnARealTeam) {
  Team team(Topology::detect().cpus);
  Watch watch;
  const Figure figure =
      watch.sample([&] { return team.uninterrupted_rate(1e-4, [](std::size_t) { return 1.0; }); }, 6, 6, &team);
  EXPECT_EQ(figure.samples.size(), 6);
  EXPECT_GT(watch.clock(), 0);
}

}  // namespace
}  // namespace hwlimits
