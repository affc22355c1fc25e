// Half a round trip, from 0 B to 128 MiB. The usual suites stop at 4 MiB and reuse their buffers, so they cannot
// see what a program pays for allocating one for each message; this measures both ways, and searches for the steps
// in each.
#include "analysis/ceilings.hpp"
#include "analysis/plateaus.hpp"
#include "analysis/statistics.hpp"
#include "analysis/steps.hpp"
#include "mpi/step_search.hpp"
#include "protocol/mpi_metrics.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

void small_messages(Lab& lab) {
  auto& ranks = Ranks::leading(lab);
  const Order order = ranks.lasting(lab.sample_seconds(4e-3), {Exchange::ping_pong, 8});
  std::size_t trips = 0;
  const auto [latency, tail] = lab.calm_median_and_tail([&] {
    trips += order.repeats;
    return ranks.run(order).trips;
  });
  Fields conditions = ranks.pair_conditions();
  conditions["size"] = order.size;
  lab.record(mpi_metric::latency.id, latency, conditions);
  if (trips < 100) throw Skip("too few round trips fit the time for a 99th percentile");
  lab.record(mpi_metric::latency_p99.id, tail, conditions);
}

struct Sweep {
  std::vector<Point> medians;
  std::vector<std::vector<double>> trips;
  /// The medians over all passes so far.
  std::vector<Point> whole;
};

Sweep sweep(Lab& lab, Exchange exchange, CurveId id, const char* label, const std::vector<Bytes>& sizes) {
  auto& ranks = lab.shared<Ranks>();
  std::vector<Order> orders;
  for (const Bytes size : sizes) orders.push_back(ranks.lasting(lab.sample_seconds(0.5e-3), {exchange, size}));
  const auto series = ranks.alternate(orders, lab.point_samples());
  Sweep swept;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    swept.medians.push_back({static_cast<double>(sizes[i]), series[i].figure});
    swept.trips.push_back(series[i].trips);
  }
  lab.record({.id = id,
              .label = label,
              .x_unit = unit::bytes,
              .unit = unit::seconds,
              .conditions = ranks.pair_conditions(),
              .points = swept.medians});
  swept.whole = lab.whole_run(id.text(), swept.medians);
  return swept;
}

void record_percentiles(Lab& lab, const Sweep& swept) {
  for (const auto& [id, percent] : {std::pair{CurveId("mpi.latency_p90"), 90}, {CurveId("mpi.latency_p99"), 99}}) {
    Curve& curve = lab.record({.id = id,
                               .label = fmt::format("Ping-pong, {}th percentile", percent),
                               .x_unit = unit::bytes,
                               .unit = unit::seconds});
    for (std::size_t i = 0; i < swept.trips.size(); ++i) {
      // A percentile needs a few trips beyond it.
      if (swept.trips[i].size() * (100 - percent) < 300) continue;
      curve.points.push_back({swept.medians[i].x, of_calmest_stretch(percentile_of(swept.trips[i], percent))});
      curve.points.back().figure.samples.clear();
    }
  }
}

void record_fit(Lab& lab, const std::vector<Point>& curve, Fields conditions) {
  conditions[over_passes] = true;
  std::vector<Point> rates;
  double peak = 0;
  for (const auto& point : curve) {
    if (point.x > 0) rates.push_back({point.x, {.value = point.x / point.figure.value}});
    peak = std::max(peak, point.x / point.figure.value);
  }
  if (const auto half = first_crossing(rates, peak / 2)) lab.record(mpi_metric::half_size.id, *half, conditions);
  if (const auto line = fit_line(curve)) {
    lab.record(mpi_metric::fit_latency.id, line->latency, conditions);
    lab.record(mpi_metric::fit_bandwidth.id, line->bandwidth, conditions);
  }
  for (const char* id : {"mpi.half_size", "mpi.fit.latency", "mpi.fit.bandwidth"})
    lab.unmeasured(id, "the curve is too far from a line");
}

/// This is the last full pass, and the curves then hold two sweeps that lay seconds apart.
constexpr unsigned searching_pass = 3;

void all_sizes(Lab& lab) {
  if (!lab.full_pass()) return;
  auto& ranks = Ranks::leading(lab);
  const Bytes largest = ranks.capacity();
  // Large messages take nearly all the time, and the search fills in between them where it matters.
  std::vector<Bytes> sizes =
      size_sweep(1, std::min(largest, lab.by_effort(MiB, 16 * MiB, largest)), lab.by_effort(2, 2, 4));
  sizes.insert(sizes.begin(), 0);
  while (sizes.back() < largest) sizes.push_back(2 * sizes.back());

  const Sweep reused = sweep(lab, Exchange::ping_pong, "mpi.latency", "Ping-pong", sizes);
  record_percentiles(lab, reused);
  record_fit(lab, reused.whole, ranks.pair_conditions());
  // Past the caches it makes no difference who wrote the data.
  std::vector<Bytes> cached = size_sweep(8, std::min(largest, lab.by_effort(4 * MiB, 32 * MiB, largest)), 1);
  sweep(lab, Exchange::echo, "mpi.latency_echo", "Ping-pong, data just written", cached);
  // Faulting fresh pages in is slow, and one size past glibc's 32 MiB, timed once, shows that the step lasts.
  const Bytes most_allocated = lab.by_effort(64 * MiB, lab.first_pass() ? 64 * MiB : 32 * MiB, largest);
  std::erase_if(sizes, [&](Bytes size) { return size < 4 * KiB || size > most_allocated; });
  const Sweep allocating =
      sweep(lab, Exchange::allocating, "mpi.latency_allocating", "Ping-pong, one malloc a message", sizes);
  if (lab.options.pass == 0 || lab.options.pass == searching_pass)
    search_for_steps(lab, ranks, reused.whole, allocating.whole);
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "mpi-latency",
          .topic = "mpi",
          .scope = Scope::ranks,
          .summary = "Ping-pong time from 0 B to 128 MiB, and the cause of each step in it",
          .method =
              "Two pinned ranks pass a verified message back and forth with blocking calls, and the figure is half "
              "the round trip. Steps are narrowed by bisection and explained by control experiments, "
              "which must agree twice.",
          .plan = [](const Lab& lab) { return plan_for_ranks(lab, 4, 3, 0.3); },
          .experiments = {{"small", small_messages, {mpi_metric::latency, mpi_metric::latency_p99}},
                          {"sizes",
                           all_sizes,
                           {mpi_metric::fit_latency, mpi_metric::fit_bandwidth, mpi_metric::half_size,
                            mpi_metric::eager_limit}}},
          .follow = Ranks::follow};
}

}  // namespace hwlimits
