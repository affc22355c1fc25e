// The clock against the number of busy cores. A CPU grants its highest boost only while most cores are idle, so a
// parallel program never gets the clock of cpu.clock. The load is light, and cpu-flops has the clock under a heavy
// one.
#include "harness/benchmark.hpp"
#include "harness/team.hpp"
#include "machine/core_clock.hpp"

namespace hwlimits {
namespace {

const MetricSpec all_core_clock{.id = "cpu.all_core_clock",
                                .unit = unit::hertz,
                                .better = Better::higher,
                                .label = "Clock, all cores busy",
                                .scatter = Scatter::core,
                                .remedy = remedy::slow_cpu};

/// The mean over the cores. One that another program takes away stays busy, so each core's own ceiling counts.
Figure mean_clock(const Lab& lab, std::size_t cores, const Stretch& stretch) {
  constexpr std::uint64_t loops = 1024;
  Team team(first_of(lab.topology.busy_cores(), cores));
  const auto cycles = [&](std::size_t) {
    addition_seconds(loops);
    return static_cast<double>(loops * chain_length) / static_cast<double>(cores);
  };
  // The cores that join have idled, and a governor needs some tens of milliseconds to raise their clock.
  team.rate(lab.sample_seconds(lab.full_pass() ? 20e-3 : 10e-3), cycles);
  Figure clock = lab.calm_sample(team, cycles, stretch);
  // Time off the CPU is no slower clock.
  clock.typical = clock.value;
  return clock;
}

void measure(Lab& lab) {
  const std::size_t cores = lab.topology.busy_cores().size();
  const Stretch stretch{.seconds = 6e-3};
  const Figure of_all = mean_clock(lab, cores, stretch);
  lab.record(all_core_clock.id, of_all, {{"threads", cores}});
  if (!lab.full_pass() || cores == 1) return;
  Curve& curve = lab.record({.id = "cpu.clock_scaling",
                             .label = "The mean clock against the number of busy cores",
                             .x_unit = unit::number,
                             .unit = unit::hertz});
  for (const std::size_t count : lab.thread_counts(cores)) {
    curve.points.push_back(
        {static_cast<double>(count), count == cores ? of_all : mean_clock(lab, count, as_point(stretch))});
  }
}

Plan plan(const Lab& lab) {
  const auto points = static_cast<double>(lab.planned_thread_counts(lab.topology.busy_cores().size()));
  return {.seconds = 0.01 + 0.028 * points, .repeat_seconds = 0.025};
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "cpu-clock-scaling",
          .topic = "cpu",
          .summary = "The clock against the number of busy cores",
          .method =
              "One core, and then more up to all, each time a chain of dependent additions whose sum is verified. "
              "The figure is the mean of their clocks. A hybrid CPU's fast cores come first.",
          .plan = plan,
          .experiments = {{"busy_cores", measure, {all_core_clock}}}};
}

}  // namespace hwlimits
