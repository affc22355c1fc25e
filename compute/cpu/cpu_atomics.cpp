// An atomic addition to a counter that one core has to itself, and to one that several cores fight over. A thread
// is fastest while its rivals are off their CPUs, so no ceiling counts under contention. The counter itself shows
// in which quanta the rivals took their part, and the figure is the median of those.
#include <atomic>

#include "harness/benchmark.hpp"
#include "harness/team.hpp"

namespace hwlimits {
namespace {

const MetricSpec atomic_alone{.id = "cpu.atomic.alone",
                              .unit = unit::seconds,
                              .better = Better::lower,
                              .label = "Atomic addition, alone",
                              .scatter = Scatter::core,
                              .remedy = remedy::slow_cpu,
                              .cell = {"Atomic", "addition", "alone"},
                              .rung = "Atomic, alone"};
const MetricSpec atomic_contended{
    .id = "cpu.atomic.contended",
    .unit = unit::seconds,
    .better = Better::lower,
    .label = "Atomic addition, two cores",
    .scatter = Scatter::placement,
    .least_difference = 0.25,
    .remedy = {"The counter's cache line travels between the cores. Give each thread a counter of its own."},
    .cell = {"Atomic", "addition", "on two cores"},
    .rung = "Atomic, contended"};

struct alignas(256) Counter {
  std::atomic<std::uint64_t> value{0};

  /// Returns how far it moved meanwhile, by all threads together.
  std::uint64_t add(std::uint64_t times) {
    const std::uint64_t first = value.fetch_add(1);
    for (std::uint64_t i = 2; i < times; ++i) value.fetch_add(1);
    return value.fetch_add(1) + 1 - first;
  }
};

Figure cost_alone(const Lab& lab) {
  constexpr std::uint64_t additions = 16384;
  const Pin pin(lab.topology.cpus.front());
  Counter counter;
  return lab.calm_sample(
      [&] {
        std::uint64_t moved = 0;
        const double seconds = seconds_for([&] { moved = counter.add(additions); });
        if (moved != additions) throw WrongOutput("an atomic counter lost additions");
        return seconds / additions;
      },
      Better::lower, {.seconds = 4e-3});
}

/// Of one addition, as each thread sees it when all get their share. Nothing where they never ran together.
std::optional<double> contended_seconds(Team& team, Counter& counter, double seconds) {
  const auto threads = static_cast<double>(team.size());
  // The line stays with one core for tens of additions, so a quantum needs thousands in all.
  const std::uint64_t additions = std::max<std::uint64_t>(64, 8192 / team.size());
  std::vector<std::vector<double>> costs(team.size());
  std::atomic<std::uint64_t> expected = counter.value.load();
  team.run([&](std::size_t member) {
    std::uint64_t quanta = 0;
    for (double last = now_seconds(), until = last + seconds; last < until || quanta == 0; ++quanta) {
      const auto moved = static_cast<double>(counter.add(additions));
      const double now = now_seconds();
      const double share = moved / (threads * static_cast<double>(additions));
      // With less, the others paused. With far more, this thread did.
      if (share > 0.6 && share < 4) costs[member].push_back(threads * (now - last) / moved);
      last = now;
    }
    expected += quanta * additions;
  });
  if (counter.value != expected) throw WrongOutput("an atomic counter lost additions among {} cores", team.size());
  std::vector<double> all;
  for (const auto& own : costs) all.insert(all.end(), own.begin(), own.end());
  return all.empty() ? std::nullopt : std::optional(median(all));
}

std::optional<Figure> cost_among(const Lab& lab, std::size_t threads, std::size_t samples) {
  Team team(first_of(lab.topology.nearest_cores(), threads));
  // The line's home slice matters, so each sample has another address.
  std::vector<Counter> counters(4 * samples);
  std::vector<double> costs;
  for (auto counter = counters.begin(); counter != counters.end() && costs.size() < samples; ++counter) {
    if (const auto cost = contended_seconds(team, *counter, 1e-3)) costs.push_back(*cost);
  }
  return costs.empty() ? std::nullopt : std::optional(median_of(costs));
}

void measure_contended(Lab& lab) {
  const std::size_t cores = lab.topology.busy_cores().size();
  if (cores < 2) throw Skip("needs two cores");
  const auto pair = cost_among(lab, 2, std::max(lab.samples(), min_samples));
  if (!pair) throw Skip("the two threads never ran at the same time");
  lab.record(atomic_contended.id, *pair, {{"threads", 2}});
  if (!lab.full_pass()) return;
  Curve& curve = lab.record({.id = "cpu.atomic",
                             .label = "An atomic addition against the cores that share its counter",
                             .x_unit = unit::number,
                             .unit = unit::seconds});
  curve.points = {{1, cost_alone(lab)}, {2, *pair}};
  for (const std::size_t threads : lab.thread_counts(cores)) {
    const auto cost = threads > 2 ? cost_among(lab, threads, lab.point_samples()) : std::nullopt;
    if (cost) curve.points.push_back({static_cast<double>(threads), *cost});
  }
}

void measure_alone(Lab& lab) { lab.record(atomic_alone.id, cost_alone(lab), {{"threads", 1}}); }

Plan plan(const Lab& lab) {
  const auto points = static_cast<double>(lab.planned_thread_counts(lab.topology.busy_cores().size()));
  return {.seconds = 0.02 + 0.005 * points, .repeat_seconds = 0.02};
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "cpu-atomics",
          .topic = "cpu",
          .summary = "An atomic addition, alone and against other cores",
          .method =
              "Pinned threads add to one counter as fast as they can, and its total is verified. The figure is the "
              "time that each thread needs for one addition. The contended one is for two neighbouring cores.",
          .plan = plan,
          .experiments = {{"alone", measure_alone, {atomic_alone}},
                          {"contended", measure_contended, {atomic_contended}}}};
}

}  // namespace hwlimits
