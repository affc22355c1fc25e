#include <gtest/gtest.h>

#include <atomic>

#include "device/peaks.hpp"
#include "harness/team.hpp"
#include "machine/affinity.hpp"
#include "memory/host/cache_sizes.hpp"
#include "workloads/working_set.hpp"

namespace hwlimits {
namespace {

/// Cores with private L1 and L2 caches, and an L3 for each `per_l3` of them.
Cpus cores(int count, Bytes l2, Bytes l3, int per_l3) {
  Cpus cpus;
  for (int i = 0; i < count; ++i)
    cpus.push_back({.id = i, .core = i, .caches = {{{32 * KiB, i}, {l2, i}, {l3, i / per_l3}}}});
  return cpus;
}

Lab lab_with(Bytes memory, Topology topology = Topology::detect()) {
  topology.is_this_machine = false;
  topology.nodes = {{0, 4 * memory}};
  return {{}, topology, "test", {{"a.b", unit::seconds, Better::lower, "A"}}};
}

TEST(Team, RunsEachMemberOnItsOwnCpuAndUnpinsAfterwards) {
  const Cpus cpus = Topology::detect().cpus;
  {
    Team team(cpus);
    std::vector<int> seen(team.size(), -1);
    for (int round = 0; round < 50; ++round) team.run([&](std::size_t member) { seen[member] = current_cpu(); });
    EXPECT_EQ(seen, ids_of(cpus));
  }
  EXPECT_EQ(ids_of(Topology::detect().cpus), ids_of(cpus));
}

TEST(Team, ARateCountsAllWorkOverNoMoreThanTheWallTime) {
  Team team(Topology::detect().cpus);
  std::atomic<int> steps = 0;
  double rate = 0;
  const double wall = seconds_for([&] {
    rate = team.rate(0.01, [&](std::size_t) {
      ++steps;
      return 3.0;
    });
  });
  EXPECT_GE(rate, 3 * steps / wall);
  EXPECT_LE(rate, 3 * steps / 0.01);
}

TEST(Team, PassesOnAMembersErrorAndGoesOn) {
  Team team(Topology::detect().cpus);
  EXPECT_THROW(team.run([&](std::size_t member) {
    if (member + 1 == team.size()) throw Error("wrong");
  }),
               Error);
  std::atomic<std::size_t> ran = 0;
  team.run([&](std::size_t) { ++ran; });
  EXPECT_EQ(ran, team.size());
}

TEST(Team, RefusesACpuThatItCannotPinTo) {
  EXPECT_THROW(Team({Topology::detect().cpus.front(), Cpu{.id = 100000}}), Skip);
}

TEST(Sampling, CalibrationSurvivesASlowFirstCall) {
  int calls = 0;
  EXPECT_EQ(calibrate([&](std::uint64_t repeats) { return ++calls == 1 ? 1 : 1e-6 * static_cast<double>(repeats); },
                      1e-2),
            10000);
  EXPECT_EQ(calibrate([](std::uint64_t) { return 0.0; }, 1, 500), 500);
}

TEST(Sampling, OneLuckySampleDoesNotWinTheSearch) {
  int tries = 0;
  EXPECT_EQ(
      index_of_fastest(8, [&](std::size_t i) { return i == 2 && ++tries == 1 ? 100.0
                                                      : i == 5               ? 10.0
                                                                             : 1.0; }), 5);
}

TEST(Sampling, AVariantThatWasDisturbedInOneSearchCanWinTheNext) {
  const auto rate_of = [](std::size_t i) { return i == 9 ? 100.0 : 50.0 - static_cast<double>(i); };
  EXPECT_EQ(winner_of_contest(12, 0, rate_of), 9);
  // Nor does the holder lose its place by one bad try.
  int tries = 0;
  EXPECT_EQ(winner_of_contest(12, 9, [&](std::size_t i) { return i == 9 && ++tries == 1 ? 1 : rate_of(i); }), 9);
}

TEST(WorkingSet, CountsEveryLastLevelCacheInUse) {
  const Cpus cpus = cores(64, 512 * KiB, 32 * MiB, 8);
  EXPECT_EQ(stream_working_set(lab_with(64 * GiB), cpus, 3).size, 4 * (8 * 32 + 32) * MiB);
  EXPECT_EQ(chain_working_set(lab_with(64 * GiB), cpus.front()).size, 256 * MiB);
  EXPECT_EQ(chain_working_set(lab_with(64 * GiB), Cpu{}).size, 256 * MiB);
}

TEST(WorkingSet, IsMarkedWhenCutShortAndRefusedWhenItWouldFitTheCache) {
  const Cpus cpus = cores(2, 512 * KiB, 32 * MiB, 8);
  EXPECT_TRUE(stream_working_set(lab_with(256 * MiB), cpus, 3).conditions().contains("short_working_set"));
  EXPECT_FALSE(stream_working_set(lab_with(GiB), cpus, 3).cut_short);
  EXPECT_THROW(stream_working_set(lab_with(100 * MiB), cpus, 3), Skip);
}

TEST(WorkingSet, LiesBetweenACacheAndTheOneBelow) {
  const Cpus zen = cores(8, 512 * KiB, 32 * MiB, 8);
  EXPECT_EQ(size_served_by(0, zen), 16 * KiB);
  EXPECT_EQ(size_served_by(1, zen), 128 * KiB);
  EXPECT_EQ(size_served_by(2, zen), 2 * MiB);
  EXPECT_EQ(size_served_by(2, cores(56, 2 * MiB, 105 * MiB, 56)), 3 * MiB);
  EXPECT_FALSE(size_served_by(2, cores(80, MiB, 32 * MiB, 80)));
  EXPECT_FALSE(size_served_by(2, cores(4, MiB, 0, 4)));
}

TEST(WorkingSet, CanFillMostOfAThreadsShareOfTheL2) {
  Cpus cpus = cores(4, MiB, 32 * MiB, 8);
  EXPECT_EQ(size_filling_most_of_l2(cpus), 640 * KiB);
  for (auto& cpu : cpus) cpu.caches[1].instance = 0;
  EXPECT_EQ(size_filling_most_of_l2(cpus), 160 * KiB);
}

TEST(WorkingSet, ShrinksToWhatAGuestGetsOfTheL3) {
  const auto with_l3_of = [](Bytes held) {
    return size_held_by_l3(4 * MiB, MiB, 190e-9, [=](Bytes size) { return size <= held ? 48e-9 : 153e-9; });
  };
  EXPECT_EQ(with_l3_of(32 * MiB), 4 * MiB);
  EXPECT_EQ(with_l3_of(3 * MiB), 1536 * KiB);
  EXPECT_FALSE(with_l3_of(MiB));
}

TEST(Lab, GivesEachKindOfCoreItsFiguresAndTheHostTheFastest) {
  Topology topology = Topology::detect();
  topology.cpus = {topology.cpus.front(), topology.cpus.front()};
  topology.cpus[0].kind = 1;
  topology.cpus[1].kind = 0;
  Lab lab = lab_with(GiB, topology);
  lab.on_each_core_kind([&](const Cpu& cpu) { lab.record("a.b", exactly(10 - cpu.kind)); });
  const Result result = lab.take_records();
  ASSERT_EQ(result.metrics.size(), 3);
  EXPECT_EQ(result.metric("a.b", Place("cpukind:0"))->figure.value, 10);
  EXPECT_EQ(result.metric("a.b", Place("cpukind:1"))->figure.value, 9);
  EXPECT_EQ(result.metric("a.b")->figure.value, 9);
  EXPECT_THROW(lab.record("undeclared", exactly(1)), Error);
}

Lab lab_in_pass(unsigned pass, const std::vector<Fact>& notes) {
  Options options;
  options.pass = pass;
  for (const auto& note : notes)
    options.notes.push_back(note.id.member_name(note_family) + "=" + note.value.text());
  return {options, Topology::detect(), "test", {}};
}

TEST(Lab, NoSearchIsFinalInTheFirstPass) {
  std::vector<Fact> notes;
  std::vector<std::size_t> chosen;
  for (unsigned pass = 1; pass <= 4; ++pass) {
    const Lab lab = lab_in_pass(pass, notes);
    const std::size_t fastest_now = pass == 1 ? 0 : 2;
    chosen.push_back(lab.choose("width", 3, [&](std::size_t i) { return i == fastest_now ? 2.0 : 1.0; }));
    if (lab.full_pass()) notes = lab.notes_to_keep();
  }
  EXPECT_EQ(chosen, (std::vector<std::size_t>{0, 0, 2, 2}));
}

TEST(Lab, ACurveComesFromTheWholeRun) {
  std::vector<Fact> notes;
  std::vector<Point> whole;
  // The cache holds the larger size in the second and third pass only.
  for (const double time : {9e-9, 2e-9, 2e-9, 9e-9, 9e-9}) {
    const Lab lab = lab_in_pass(2, notes);
    whole = lab.whole_run("ladder", {{1024, {.value = 1e-9}}, {2048, {.value = time}}});
    notes = lab.notes_to_keep();
  }
  ASSERT_EQ(whole.size(), 2);
  EXPECT_NEAR(whole[1].figure.value, 2e-9, 1e-12);
}

TEST(Lab, AMedianAndItsTailComeFromTheSameOperations) {
  std::vector times(100, 1.0);
  std::fill_n(times.begin(), 5, 9);
  const auto [middle, tail] = lab_with(GiB).calm_median_and_tail([&] { return times; });
  EXPECT_EQ(middle.value, 1);
  EXPECT_EQ(tail.value, 9);
}

TEST(Peaks, MatchTheH100DatasheetAndNeedAMeasuredClock) {
  DeviceInfo h100;
  h100.architecture = "sm_90";
  h100.units = 132;
  EXPECT_NEAR(peak_flops(h100, "fp32", 1.98e9).value(), 66.9e12, 0.1e12);
  EXPECT_NEAR(peak_flops(h100, "fp64", 1.98e9).value(), 33.5e12, 0.1e12);
  EXPECT_FALSE(peak_flops(h100, "fp32", std::nullopt));
}

}  // namespace
}  // namespace hwlimits
