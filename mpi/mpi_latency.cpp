// Half a round trip, from 0 B to 128 MiB. The usual suites stop at 4 MiB and reuse their buffers, so they cannot
// see what a program pays for allocating one for each message; this measures both ways, and searches for the steps
// in each.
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
  const Order order = ranks.lasting(lab.sample_seconds(10e-3), {Exchange::ping_pong, 8});
  std::vector<double> trips;
  const Figure latency = lab.sample([&] {
    const Timing timing = ranks.run(order);
    append(trips, timing.trips);
    return timing.seconds;
  });
  Fields conditions = ranks.pair_conditions();
  conditions["size"] = order.size;
  lab.record(mpi_metric::latency.id, latency, conditions);
  if (trips.size() < 100) throw Skip("too few round trips fit the time for a 99th percentile");
  lab.record(mpi_metric::latency_p99.id, p99_of(trips), conditions);
}

struct Sweep {
  std::vector<Point> medians;
  std::vector<std::vector<double>> trips;
};

Sweep sweep(Lab& lab, Exchange exchange, const char* id, const char* label, const std::vector<Bytes>& sizes) {
  auto& ranks = lab.shared<Ranks>();
  std::vector<Order> orders;
  for (const Bytes size : sizes) orders.push_back(ranks.lasting(lab.sample_seconds(1e-3), {exchange, size}));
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
  return swept;
}

void record_percentiles(Lab& lab, const Sweep& swept) {
  for (const int percent : {90, 99}) {
    Curve& curve = lab.record({.id = fmt::format("mpi.latency_p{}", percent),
                               .label = fmt::format("Ping-pong, {}th percentile", percent),
                               .x_unit = unit::bytes,
                               .unit = unit::seconds});
    for (std::size_t i = 0; i < swept.trips.size(); ++i) {
      // A percentile needs a few trips beyond it.
      if (swept.trips[i].size() * (100 - percent) < 300) continue;
      curve.points.push_back({swept.medians[i].x, percentile_of(swept.trips[i], percent)});
      curve.points.back().figure.samples.clear();
    }
  }
}

void record_fit(Lab& lab, const std::vector<Point>& curve, const Fields& conditions) {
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

void all_sizes(Lab& lab) {
  auto& ranks = Ranks::leading(lab);
  const Bytes largest = ranks.capacity();
  // Large messages take nearly all the time, and the search fills in between them where it matters.
  std::vector<Bytes> sizes =
      size_sweep(1, std::min(largest, lab.by_effort(MiB, 16 * MiB, largest)), lab.by_effort(2, 2, 4));
  sizes.insert(sizes.begin(), 0);
  while (sizes.back() < largest) sizes.push_back(2 * sizes.back());

  const Sweep reused = sweep(lab, Exchange::ping_pong, "mpi.latency", "Ping-pong", sizes);
  record_percentiles(lab, reused);
  record_fit(lab, reused.medians, ranks.pair_conditions());
  // Past the caches it makes no difference who wrote the data.
  std::vector<Bytes> cached = size_sweep(8, std::min(largest, lab.by_effort(4 * MiB, 32 * MiB, largest)), 1);
  sweep(lab, Exchange::echo, "mpi.latency_echo", "Ping-pong, data just written", cached);
  // Faulting fresh pages in is slow, and one size past glibc's 32 MiB shows that the step lasts.
  std::erase_if(sizes,
                [&](Bytes size) { return size < 4 * KiB || size > lab.by_effort(64 * MiB, 64 * MiB, largest); });
  const Sweep allocating =
      sweep(lab, Exchange::allocating, "mpi.latency_allocating", "Ping-pong, one malloc a message", sizes);
  search_for_steps(lab, ranks, reused.medians, allocating.medians);
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "mpi-latency",
          .topic = "mpi",
          .scope = Scope::ranks,
          .summary = "Ping-pong time from 0 B to 128 MiB, and the cause of each step in it",
          .method =
              "Two pinned ranks pass a verified message back and forth with blocking calls, and the figure is half "
              "the round trip. Steps are narrowed by bisection and explained by control experiments.",
          .plan = [](const Lab& lab) { return plan_for_ranks(lab, 9, 3, 0.4); },
          .experiments = {{"small", small_messages, {mpi_metric::latency, mpi_metric::latency_p99}},
                          {"sizes",
                           all_sizes,
                           {mpi_metric::fit_latency, mpi_metric::fit_bandwidth, mpi_metric::half_size,
                            mpi_metric::eager_limit},
                           true}},
          .follow = Ranks::follow};
}

}  // namespace hwlimits
