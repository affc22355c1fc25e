// Recordings of larger machines than the tests run on, whose answers are known.
#include <gtest/gtest.h>

#include "formats/profile_json.hpp"
#include "judge/profile/profile.hpp"
#include "judge/profile/scaling.hpp"
#include "profile/history.hpp"

namespace hwlimits::profiling {
namespace {

/// Sixteen cores, whose RAM is full at four, and whose page faults gain little past two.
Result sixteen_cores() {
  Result machine;
  machine.name = "box";
  const auto add = [&](const char* id, double value, const Place& on = host) {
    machine.metrics.push_back({id, on, exactly(value), unit::bandwidth});
  };
  add("fault.minor.latency", 1e-6);
  add("ram.core_bandwidth.read", 10e9);
  add("ram.bandwidth.read", 40e9);
  add("disk.bandwidth.read", 2e9);
  add("disk.bandwidth.write", 1e9);
  add("gpu.h2d.pinned", 12e9, Place("cuda:0"));
  const auto add_curve = [&](CurveId id, const std::vector<double>& gains) {
    Curve& curve = machine.curves.emplace_back(Curve{id, host, "", unit::number, unit::bandwidth});
    for (const double gain : gains) curve.points.push_back({std::exp2(curve.points.size()), exactly(gain * 1e9)});
  };
  add_curve("ram.scaling.triad", {1, 1.9, 3.5, 4, 4});
  add_curve("fault.scaling.fresh", {1, 1.6, 1.9, 2, 2});
  add_curve("fault.scaling.fresh_huge", {10, 19, 30, 35, 35});
  machine.facts = {{"gpu.name", Place("cuda:0"), "Card"},
                   {"pcie.generation", Place("cuda:0"), 3},
                   {"pcie.width", Place("cuda:0"), 16},
                   {"pcie.card_generation", Place("cuda:0"), 4},
                   {"pcie.card_width", Place("cuda:0"), 16}};
  return machine;
}

Interval busy_for(double seconds, double cpus, Counts more = {}) {
  more.merge(Counts{{key::user_seconds, seconds * cpus}, {key::busiest_seconds, seconds * std::min(cpus, 1.0)}});
  Interval stretch{seconds, 0, more};
  stretch.counts[key::idle_seconds] = seconds * std::max(0.0, 1 - stretch.wanted_cpus());
  return stretch;
}

Recording recorded(std::vector<Interval> timeline, int threads = 0) {
  const int cores = threads == 0 ? 16 : std::min(threads, 16);
  return {.thread_count = threads, .cpus = cores, .cores = cores, .timeline = std::move(timeline)};
}

Diagnosis diagnosis_of(const Interval& stretch) { return diagnose(sixteen_cores(), recorded({stretch})); }

/// One thread takes 16 s.
Scaling scaling_to(int threads, const std::vector<Interval>& timeline, const Interval& alone = busy_for(16, 1)) {
  return *explain_scaling(
      {.tool = {}, .machine = sixteen_cores(), .runs = {recorded({alone}, 1), recorded(timeline, threads)}});
}

TEST(Profile, AFullBusGivesTheTimeWithTheCardsBestLink) {
  Interval copying = busy_for(8, 1);
  copying.cards = {{{key::to_card_bytes, 8 * 0.93 * 12e9}}};
  Interval preparing = busy_for(2, 1);
  preparing.cards = {{{key::to_card_bytes, 0}}};
  Recording run = recorded({preparing, copying});
  run.cards = {{"0000:03:00.0"}};
  Result machine = sixteen_cores();
  const Answer answer = diagnose(machine, run).answer;
  EXPECT_EQ(answer.finding, "The bus is 93% full towards the card for 80% of the run.");
  EXPECT_TRUE(answer.remedy.starts_with("With PCIe 4.0 x16 the run would take 0.63 of the time at best."));
  machine.set({"pcie.card_generation", Place("cuda:0"), 3});
  EXPECT_NE(diagnose(machine, run).answer.remedy.find("a faster slot would not help"), std::string::npos);
}

TEST(Profile, FaultsCostWhatWasMeasuredAndNoMoreThanTheKernelsTime) {
  const auto with_system = [](double seconds) {
    return diagnosis_of(busy_for(
        3.44, 1,
        {{key::user_seconds, 3.44 - seconds}, {key::system_seconds, seconds}, {key::minor_faults, 2.1e6}}));
  };
  EXPECT_EQ(with_system(3).answer.finding, "61% of the CPU time goes to 2.1 million page faults.");
  EXPECT_EQ(with_system(0.3).answer.finding, "One thread is busy, and 15 cores are idle.");
}

TEST(Profile, AFewFaultsOnHugePagesCanBeTheBoundButNotThoseOfOtherPrograms) {
  const auto with_faults = [](double own) {
    return diagnosis_of(busy_for(1, 1,
                                 {{key::user_seconds, 0.3},
                                  {key::system_seconds, 0.7},
                                  {key::minor_faults, own},
                                  {key::machine_huge_faults, 3000},
                                  {key::machine_huge_fault_bytes, 6e9}}));
  };
  EXPECT_EQ(with_faults(3000).answer.finding,
            "60% of the CPU time goes to 3000 page faults, mostly in clearing huge pages.");
  EXPECT_EQ(with_faults(30).bound, std::nullopt);
}

TEST(Profile, OnACrowdedMachineTheLimitIsThatOfTheTimeThatTheProgramGot) {
  EXPECT_EQ(diagnosis_of(busy_for(1, 0.5, {{key::queued_seconds, 0.5}, {key::missed_bytes, 4.5e9}})).bound,
            Resource::ram_bandwidth);
}

TEST(Profile, CoresThatDoNotScaleThemselvesAreNotTakenForRam) {
  Profile profile{.tool = {},
                  .machine = sixteen_cores(),
                  .runs = {recorded({busy_for(16, 1)}, 1), recorded({busy_for(3.2, 16)}, 16)}};
  EXPECT_EQ(explain_scaling(profile)->cause, "ram_bandwidth");
  profile.machine.metrics.push_back({"cpu.core_flops.fp64", host, exactly(1e10), unit::flops});
  profile.machine.metrics.push_back({"cpu.flops.fp64", host, exactly(5.2e10), unit::flops});
  EXPECT_EQ(explain_scaling(profile)->cause, "cores");
}

TEST(Profile, RamIsSetAgainstWhatTheBusyCoresCanMove) {
  const auto at = [](double cpus, double rate) {
    return diagnosis_of(busy_for(1, cpus, {{key::missed_bytes, rate}}));
  };
  EXPECT_EQ(at(1, 9e9).bound, Resource::ram_bandwidth);
  EXPECT_EQ(at(3, 9e9).bound, std::nullopt);
  EXPECT_NE(at(16, 36e9).answer.remedy.find("More threads will not help"), std::string::npos);
}

TEST(Profile, OtherProgramsTrafficIsNotTheProgramsBound) {
  const auto with_machine_cpu = [](double seconds) {
    return diagnosis_of(busy_for(1, 1, {{key::ram_read_bytes, 30e9}, {key::machine_cpu_seconds, seconds}})).bound;
  };
  EXPECT_EQ(with_machine_cpu(1.02), Resource::ram_bandwidth);
  EXPECT_EQ(with_machine_cpu(9), std::nullopt);
  const Counts others{{key::disks_reads, 1e4}, {key::disks_read_bytes, 2e9}, {key::disks_read_seconds, 30}};
  EXPECT_EQ(diagnosis_of(busy_for(1, 0.01, others)).bound, Resource::waiting);
}

TEST(Profile, WritesCountOnceTheyReachTheDisk) {
  const auto reaching = [](double bytes) {
    return diagnosis_of(
        busy_for(1, 1, {{key::written_bytes, 3e9}, {key::disks_reads, 0}, {key::disks_written_bytes, bytes}}));
  };
  EXPECT_EQ(reaching(0).bound, std::nullopt);
  EXPECT_EQ(reaching(0.9e9).bound, Resource::disk);
}

TEST(Profile, ANetworkFileSystemShowsInTheThreadsStates) {
  EXPECT_EQ(diagnosis_of(busy_for(1, 0.1, {{key::read_bytes, 1e8}, {key::blocked_seconds, 0.9}})).bound,
            Resource::disk);
}

TEST(Profile, EachCauseOfAFlatSpeedupIsToldFromTheOthers) {
  EXPECT_EQ(scaling_to(8, {busy_for(2.2, 8)}).cause, "none");
  EXPECT_EQ(scaling_to(64, {busy_for(1.1, 16)}).cause, "cores");
  EXPECT_EQ(scaling_to(16, {busy_for(4.1, 16)}).cause, "ram_bandwidth");
  EXPECT_EQ(scaling_to(8, {busy_for(4, 4, {{key::queued_seconds, 16}})}).cause, "crowded");
  EXPECT_EQ(scaling_to(8, {busy_for(15, 0.01)}, busy_for(16, 0.01)).cause, "waiting");
  // Far under RAM's curve, and far above it.
  EXPECT_EQ(scaling_to(16, {busy_for(12, 16)}).cause, "unknown");
  EXPECT_EQ(scaling_to(16, {busy_for(1.6, 16)}).cause, "unknown");
  // On RAM's curve by chance, while the counters show threads that spin.
  const Interval spinning = busy_for(4.1, 16, {{key::instructions, 9e10}});
  EXPECT_EQ(scaling_to(16, {spinning}, busy_for(16, 1, {{key::instructions, 3e10}})).cause, "unknown");
}

TEST(Profile, AGainThatTheThreadsCannotHaveMadeIsNoScaling) {
  const Scaling less_work = scaling_to(2, {busy_for(8, 1)});
  EXPECT_EQ(less_work.cause, "unknown");
  EXPECT_NE(less_work.answer.finding.find("only 50% of the CPU time"), std::string::npos);
  EXPECT_EQ(scaling_to(2, {busy_for(2, 0.01)}, busy_for(16, 0.01)).cause, "unknown");
  const Interval beside_another = busy_for(16, 0.5, {{key::queued_seconds, 8}, {key::machine_cpu_seconds, 16}});
  EXPECT_EQ(scaling_to(2, {busy_for(8, 1)}, beside_another).cause, "crowded");
}

TEST(Profile, ThreadsThatAlwaysQueueAreCrowdedOnlyByOthers) {
  const auto beside = [](double others) {
    const Counts queueing{{key::queued_seconds, 60}, {key::machine_cpu_seconds, 16.5 + others}};
    return scaling_to(2, {busy_for(11, 1.5, queueing)}, busy_for(16, 1, {{key::queued_seconds, 112}})).cause;
  };
  EXPECT_EQ(beside(5.5), "crowded");
  EXPECT_EQ(beside(0), "serial");
}

TEST(Profile, AProgramThatFitsTheCachesIsNotHeldByRam) {
  Profile profile{.tool = {},
                  .machine = sixteen_cores(),
                  .runs = {recorded({busy_for(16, 1)}, 1), recorded({busy_for(4.1, 16)}, 16)}};
  profile.runs.back().peak_resident_bytes = 1.5 * MiB;
  EXPECT_EQ(explain_scaling(profile)->cause, "unknown");
  profile.runs.back().peak_resident_bytes = 2.0 * GiB;
  EXPECT_EQ(explain_scaling(profile)->cause, "ram_bandwidth");
}

TEST(Profile, TimeInTheQueueIsNoSleep) {
  EXPECT_EQ(diagnosis_of(busy_for(1, 0.1, {{key::queued_seconds, 0.75}})).bound, std::nullopt);
  const auto with_short_threads = [](double machine_cpus) {
    return diagnosis_of(busy_for(1, 0.3, {{key::seen_seconds, 0.01}, {key::machine_cpu_seconds, machine_cpus}}));
  };
  EXPECT_EQ(with_short_threads(0.3).bound, Resource::waiting);
  EXPECT_EQ(with_short_threads(16).bound, std::nullopt);
}

TEST(Profile, AWaitForABusyProgramDoesNotRuleOutTheCpu) {
  const auto remedy_beside = [](double others) {
    return diagnosis_of(busy_for(1, 0.01, {{key::machine_cpu_seconds, others}})).answer.remedy;
  };
  EXPECT_TRUE(remedy_beside(0.02).ends_with("A faster CPU will not help."));
  EXPECT_TRUE(remedy_beside(4).ends_with("profile that one."));
}

TEST(Profile, AQuotaThatIsUsedUpIsNamed) {
  Recording run = recorded({busy_for(3, 0.3, {{key::queued_seconds, 2.1}})});
  run.cpu_quota = 0.3;
  EXPECT_EQ(diagnose(sixteen_cores(), run).answer.finding,
            "A quota holds it to the time of 0.3 CPUs, and it could use 1.0.");
  run.cpu_quota = 4;
  EXPECT_TRUE(diagnose(sixteen_cores(), run).answer.finding.starts_with("One thread is busy"));
}

TEST(Profile, ASerialPartIsFoundWhetherItIsLongOrInSlivers) {
  for (const auto& timeline :
       {std::vector{busy_for(4, 1), busy_for(1.5, 8)}, std::vector{busy_for(5.5, 16 / 5.5)}}) {
    const Scaling scaling = scaling_to(8, timeline);
    EXPECT_EQ(scaling.cause, "serial");
    EXPECT_NEAR(scaling.serial_share.value_or(0), 0.25, 1e-9);
  }
}

TEST(Profile, FaultsExplainItWhetherThreadsSpinOrSleepOnTheKernelsLock) {
  const auto faulting = [](double seconds, double cpus) {
    return busy_for(seconds, 0.5,
                    {{key::user_seconds, 4}, {key::system_seconds, seconds * cpus - 4}, {key::minor_faults, 12e6}});
  };
  EXPECT_EQ(scaling_to(8, {faulting(6.5, 8)}, faulting(16, 1)).cause, "page_faults");
  EXPECT_EQ(scaling_to(8, {faulting(6.5, 3)}, faulting(16, 1)).cause, "page_faults");
}

TEST(Profile, DaysOfSamplesKeepTheirSumsInAFixedNumberOfIntervals) {
  Timeline timeline;
  constexpr int samples = 3 * 24 * 3600;
  const Interval second{1, 0, {{key::minor_faults, 7}}};
  for (int sample = 0; sample < samples; ++sample) {
    timeline.add(second);
    ASSERT_LE(timeline.intervals().size(), Timeline::most_intervals);
  }
  const Interval total = recorded(timeline.intervals()).total();
  EXPECT_EQ(total.seconds, samples);
  EXPECT_EQ(total[key::minor_faults], 7.0 * samples);
  EXPECT_LT(timeline.intervals().front().seconds, samples / 200);
}

TEST(Profile, OfEndlessThreadsTheBusiestAreKept) {
  ThreadHistory history;
  for (int id = 1; id <= 5000; ++id) {
    Interval interval{1};
    history.add({{id, {.id = id, .user_seconds = id == 77 ? 9 : 0.1}}}, interval);
  }
  EXPECT_EQ(history.seen(), 5000);
  EXPECT_EQ(history.busiest().size(), ThreadHistory::most_threads);
  EXPECT_EQ(history.busiest().front().id, 77);
}

TEST(Profile, AFileIsWrittenAgainAsItWasRead) {
  const Profile profile{.tool = {},
                        .command = {"app"},
                        .machine = sixteen_cores(),
                        .runs = {recorded({busy_for(16, 1)}, 1), recorded({busy_for(4, 1), busy_for(1.5, 8)}, 8)}};
  const std::string text = profile_as_json(profile);
  EXPECT_EQ(profile_as_json(parse_profile(text, "text")), text);
}

}  // namespace
}  // namespace hwlimits::profiling
