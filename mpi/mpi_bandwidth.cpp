// Streams of nonblocking sends. Each message in flight has its own part of the buffer, so that all can be verified;
// a deep window therefore also takes more cache, and the best depth is searched for.
#include "analysis/ceilings.hpp"
#include "mpi/ranks.hpp"
#include "protocol/mpi_metrics.hpp"

namespace hwlimits {
namespace {

constexpr int deepest_window = 64;

int window_for(Bytes size, Bytes room) {
  return static_cast<int>(std::clamp<Bytes>(room / size, 1, deepest_window));
}

double rate_of(Ranks& ranks, const Order& order) {
  const double directions = order.exchange == Exchange::duplex ? 2 : 1;
  return directions * static_cast<double>(order.size) / ranks.run(order).seconds;
}

/// Records the curve, and returns the best size and depth.
Order best_order(Lab& lab, Ranks& ranks, Exchange exchange, const std::string& id, const char* label) {
  const auto known = lab.recall(id);
  if (!lab.full_pass() && known.size() == 2 && known[0] * known[1] <= ranks.capacity())
    return {exchange, known[0], 1, static_cast<int>(known[1])};
  const auto rate = [&](const Order& order) { return rate_of(ranks, order); };
  const auto timed = [&](Bytes size, int window) {
    return ranks.lasting(lab.sample_seconds(0.7e-3), {exchange, size, 1, window});
  };

  const Bytes room = std::min(ranks.capacity(), lab.by_effort(8 * MiB, 16 * MiB, largest_message));
  std::vector<Order> orders;
  for (const Bytes size : size_sweep(8, room, 1)) orders.push_back(timed(size, window_for(size, room)));
  const auto figures =
      interleave(orders.size(), lab.point_samples(), [&](std::size_t i) { return rate(orders[i]); });
  Curve& curve = lab.record({.id = exchange == Exchange::stream ? CurveId("mpi.bandwidth") : CurveId("mpi.duplex"),
                             .label = label,
                             .x_unit = unit::bytes,
                             .unit = unit::bandwidth,
                             .conditions = ranks.pair_conditions()});
  for (std::size_t i = 0; i < orders.size(); ++i)
    curve.points.push_back({static_cast<double>(orders[i].size), of_calmest_stretch(figures[i])});

  std::erase_if(orders, [](const Order& order) { return order.size < 32 * KiB; });
  for (const Bytes size : size_sweep(64 * KiB, 4 * MiB, 1)) {
    for (const int window : {1, 4}) {
      if (window < window_for(size, room)) orders.push_back(timed(size, window));
    }
  }
  const Order best =
      orders[lab.choose(id + ".order", orders.size(), [&](std::size_t i) { return rate(orders[i]); })];
  lab.remember(id, {best.size, static_cast<std::uint64_t>(best.window)});
  return best;
}

void measure(Lab& lab, Exchange exchange, const std::string& id, const char* label) {
  auto& ranks = Ranks::leading(lab);
  const Order best = ranks.lasting(lab.sample_seconds(3e-3), best_order(lab, ranks, exchange, id, label));
  Metric& metric = lab.record(id, lab.calm_median([&] { return rate_of(ranks, best); }), ranks.pair_conditions());
  metric.conditions.insert({{"size", best.size}, {"window", best.window}});
}

void message_rate(Lab& lab) {
  auto& ranks = Ranks::leading(lab);
  const Order order = ranks.lasting(lab.sample_seconds(3e-3), {Exchange::stream, 8, 1, deepest_window});
  Metric& metric =
      lab.record(mpi_metric::message_rate.id, lab.calm_median([&] { return 1 / ranks.run(order).seconds; }),
                 ranks.pair_conditions());
  metric.conditions.insert({{"size", order.size}, {"window", order.window}});
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "mpi-bandwidth",
      .topic = "mpi",
      .scope = Scope::ranks,
      .summary = "Peak bandwidth between two ranks, one way and both ways, and their message rate",
      .method =
          "Windows of up to 64 nonblocking sends, each acknowledged and verified. The best size and depth are "
          "measured afresh. The sender's data does not change, so on one node the peak may come from a cache.",
      .plan = [](const Lab& lab) { return plan_for_ranks(lab, 1.2, 2, 0.3); },
      .experiments = {{"one_way",
                       [](Lab& lab) {
                         measure(lab, Exchange::stream, mpi_metric::bandwidth.id, "Stream, one way");
                       },
                       {mpi_metric::bandwidth}},
                      {"both_ways",
                       [](Lab& lab) { measure(lab, Exchange::duplex, mpi_metric::duplex.id, "Stream, both ways"); },
                       {mpi_metric::duplex}},
                      {"rate", message_rate, {mpi_metric::message_rate}}},
      .follow = Ranks::follow};
}

}  // namespace hwlimits
