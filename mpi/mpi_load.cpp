// The fabric as a busy cluster sees it. One rank seldom fills a fast adapter, so here several on each node send at
// once. And a fabric that is quick while idle may make small messages wait behind other jobs' large ones, so a few
// nodes time theirs while all the others flood it.
#include <chrono>
#include <numeric>
#include <thread>

#include "analysis/statistics.hpp"
#include "machine/process.hpp"
#include "mpi/bisection.hpp"
#include "mpi/node_ranks.hpp"
#include "protocol/link_report.hpp"
#include "support/pairings.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// A sound node is judged slow only if all its partners are.
constexpr std::size_t most_partners = 3;
constexpr Bytes buffer_size = 4 * MiB;

/// What one rank sent, and when, on the clock that a node's processes share.
struct Burst {
  double bytes = 0;
  std::chrono::steady_clock::time_point start{};
  std::chrono::steady_clock::time_point end{};
};

/// The ranks' own rates must not be added: each is faster while the others pause, and the sum would beat the link.
double rate_of_node(const std::vector<int>& ranks, const std::vector<Burst>& by_rank) {
  Burst all = by_rank[ranks.front()];
  for (std::size_t lane = 1; lane < ranks.size(); ++lane) {
    const Burst& one = by_rank[ranks[lane]];
    all = {all.bytes + one.bytes, std::min(all.start, one.start), std::max(all.end, one.end)};
  }
  return all.bytes > 0 ? all.bytes / std::chrono::duration<double>(all.end - all.start).count() : 0;
}

/// Every node's bytes a second to its partner. `partners` has each node's, or itself.
std::vector<Figure> rates_to(const std::vector<std::size_t>& partners, const Order& order, Lab& lab,
                             const Messages& messages) {
  const auto& job = lab.shared<NodeRanks>();
  const std::size_t partner = partners[job.node()];
  std::vector<std::vector<double>> samples(partners.size());
  // The first one opens the connections.
  for (std::size_t sample = 0; sample <= 3; ++sample) {
    Burst own;
    bool intact = true;
    for (const bool first_sends : {true, false}) {
      job.world().rest();
      if (partner == job.node()) continue;
      const auto start = std::chrono::steady_clock::now();
      const PairRate rate =
          stream_for_a_while(order, {job.counterpart_on(partner), (job.node() < partner) == first_sends}, messages,
                             sample == 0 ? 0 : lab.sample_seconds(0.1));
      if (rate.all_bytes > 0) own = {rate.all_bytes, start, std::chrono::steady_clock::now()};
      intact = intact && rate.intact;
    }
    job.world().rest();
    job.world().all_do([&] {
      if (!intact) throw WrongOutput("a message to or from {} arrived changed", job.nodes()[partner]);
    });
    const auto by_rank = job.world().gather(own);
    for (std::size_t node = 0; node < samples.size() && sample > 0; ++node)
      samples[node].push_back(rate_of_node(job.ranks_on(node), by_rank));
  }
  std::vector<Figure> rates;
  for (const auto& own : samples) rates.push_back(median_of(own));
  return rates;
}

/// `unit` is the bytes that the metric counts as one.
void record_best_of_partners(Lab& lab, const MetricSpec& metric, const Order& order, double unit) {
  const auto& job = lab.shared<NodeRanks>();
  const std::size_t nodes = job.nodes().size();
  const Messages messages(buffer_size);
  std::vector<Figure> best(nodes);
  std::vector<std::size_t> best_partners(nodes);
  std::vector<std::vector<std::string>> tried(nodes);
  for (std::size_t round = 0; round < std::min(most_partners, pairing_rounds(nodes)); ++round) {
    std::vector<std::size_t> partners(nodes);
    std::iota(partners.begin(), partners.end(), 0);
    for (const auto& [a, b] : near_pairings_of_round(nodes, round)) std::swap(partners[a], partners[b]);
    const auto rates = rates_to(partners, order, lab, messages);
    for (std::size_t node = 0; node < nodes; ++node) {
      if (partners[node] != node) tried[node].push_back(job.nodes()[partners[node]]);
      // An adapter may be slow in one direction only.
      const Figure& slower = std::ranges::min(rates[node], rates[partners[node]], {}, &Figure::value);
      if (slower.value <= best[node].value) continue;
      best[node] = slower;
      best_partners[node] = partners[node];
    }
  }
  for (std::size_t node = 0; node < nodes; ++node) {
    const Figure& rate = best[node];
    lab.record(metric.id,
               {rate.value / unit, rate.at_worst(Better::higher) / unit, rate.at_best(Better::higher) / unit},
               {{"ranks_per_node", job.lanes()},
                {"size", order.size},
                {"partner", job.nodes()[best_partners[node]]},
                {"partners", join(tried[node], ",")}},
               Place::node(job.nodes()[node]));
  }
}

void measure_nodes(Lab& lab) {
  lab.shared<NodeRanks>().require_nodes(2, "two");
  record_best_of_partners(lab, mpi_metric::node_bandwidth, {Exchange::stream, 512 * KiB, 1, 4}, 1);
  record_best_of_partners(lab, mpi_metric::node_message_rate, {Exchange::stream, 8, 1, 64}, 8);
}

/// A fifth of the nodes are probes, in pairs that lie half the cluster apart. The others flood in groups that are
/// dealt out over all of it, so that both kinds of traffic cross the uplinks.
struct Cast {
  explicit Cast(const NodeRanks& job) {
    const std::size_t nodes = job.nodes().size();
    std::map<std::size_t, std::size_t> probes;
    for (std::size_t pair = 0, pairs = std::max<std::size_t>(1, nodes / 10); pair < pairs; ++pair) {
      const std::size_t first = pair * (nodes / 2) / pairs;
      probes.insert({{first, first + nodes / 2}, {first + nodes / 2, first}});
    }
    flooding_nodes = nodes - probes.size();
    floods = !probes.contains(job.node());
    if (!floods && job.lane() == 0) partner = {job.counterpart_on(probes[job.node()]), job.node() < nodes / 2};
    const std::size_t groups = (flooding_nodes + most_in_group - 1) / most_in_group;
    const std::size_t place = job.node() - std::distance(probes.begin(), probes.lower_bound(job.node()));
    colour = floods ? static_cast<int>(1 + place % groups * job.lanes() + job.lane()) : 0;
  }

  static constexpr std::size_t most_in_group = 16;
  std::size_t flooding_nodes;
  bool floods;
  /// Only a probe's first rank has one.
  std::optional<Partner> partner;
  int colour;
};

/// Enough for a 99th percentile.
constexpr std::size_t least_trips = 100;
constexpr double longest_probe_seconds = 5;
/// Sent back to back, thousands would pass in each lull of the flood and one in each burst, and the lulls would
/// give the median.
constexpr double probe_interval = 1e-3;

/// Adds the leader's times one way, and says whether all messages were right. Each carries its number, and 0 ends
/// them.
bool probe(Partner partner, double seconds, std::vector<double>& times) {
  const auto send = [&](std::uint64_t word) { MPI_Send(&word, 1, MPI_UINT64_T, partner.rank, 0, MPI_COMM_WORLD); };
  const auto receive = [&] {
    std::uint64_t word = 0;
    MPI_Recv(&word, 1, MPI_UINT64_T, partner.rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return word;
  };
  if (!partner.leads) {
    while (const std::uint64_t word = receive()) send(word);
    return true;
  }
  bool intact = true;
  const double started = now_seconds();
  while (now_seconds() - started < (times.size() < least_trips ? longest_probe_seconds : seconds)) {
    const std::uint64_t word = times.size() + 1;
    const double sent = now_seconds();
    send(word);
    intact = receive() == word && intact;
    times.push_back((now_seconds() - sent) / 2);
    // A sleep would add the core's waking to the next trip.
    while (now_seconds() < sent + probe_interval) std::this_thread::yield();
  }
  send(0);
  return intact;
}

/// Exchanges all with all, which fills the links, and sends all to one, which fills the switches' queues. Says
/// whether the last messages were right.
bool flood_until_probes_end(const NodeRanks& job, const Group& group) {
  constexpr Bytes size = buffer_size / Cast::most_in_group;
  const Messages messages(buffer_size);
  const auto exchange_with_all = [&] {
    MPI_Alltoall(messages.sent(), size, MPI_BYTE, messages.received(), size, MPI_BYTE, group.communicator());
  };
  // That opens the connections before the probes start.
  exchange_with_all();
  job.world().rest();
  const double until = now_seconds() + 2 * longest_probe_seconds;
  bool has_ended = false;
  job.world().work_while_waiting([&](bool have_probes_ended) {
    if (has_ended) return have_probes_ended;
    MPI_Gather(messages.sent(), size, MPI_BYTE, messages.received(), size, MPI_BYTE, 0, group.communicator());
    exchange_with_all();
    has_ended = group.together([&] { return have_probes_ended || now_seconds() > until ? 1 : 0; }) > 0;
    return has_ended && have_probes_ended;
  });
  for (int from = 0; from < group.size(); ++from) {
    if (!messages.arrived(messages.received(from * size), size, group.rank() * size)) return false;
  }
  return true;
}

/// Rank 0 gets all pairs' times, of each as many.
std::vector<double> pooled(const std::vector<double>& own, const NodeRanks& job) {
  const double most =
      -job.world().together([&] { return own.empty() ? -HUGE_VAL : -static_cast<double>(own.size()); });
  std::vector<double> sample(static_cast<std::size_t>(most));
  const Group leaders(own.empty() && job.world().rank() != 0 ? 1 : 0);
  if (own.empty() && job.world().rank() != 0) return {};
  for (std::size_t i = 0; i < sample.size() && !own.empty(); ++i) sample[i] = own[i * own.size() / sample.size()];
  std::vector<double> all(sample.size() * leaders.size());
  const int count = static_cast<int>(sample.size());
  MPI_Gather(sample.data(), count, MPI_DOUBLE, all.data(), count, MPI_DOUBLE, 0, leaders.communicator());
  std::erase(all, 0);
  return all;
}

std::vector<double> probed_times(Lab& lab, const Cast& cast, const Group& group, bool in_flood) {
  const auto& job = lab.shared<NodeRanks>();
  std::vector<double> times;
  bool intact = true;
  if (cast.floods && in_flood) {
    intact = flood_until_probes_end(job, group);
  } else {
    job.world().rest();
    if (cast.partner) {
      // The queues take a moment to fill, and the first trip opens the connection.
      sleep_for(0.1);
      swap_with(*cast.partner, 0);
      intact = probe(*cast.partner, lab.sample_seconds(in_flood ? 2 : 1), times);
    }
    job.world().rest();
  }
  job.world().all_do([&] {
    if (!intact) throw WrongOutput("a message arrived changed");
  });
  return pooled(times, job);
}

void measure_congestion(Lab& lab) {
  const auto& job = lab.shared<NodeRanks>();
  job.require_nodes(4, "four");
  const Cast cast(job);
  const Group group(cast.colour);
  const auto idle = probed_times(lab, cast, group, false);
  const auto flooded = probed_times(lab, cast, group, true);
  if (job.world().rank() != 0) return;
  const auto record = [&](const MetricSpec& latency, const MetricSpec& factor, Figure loaded, double before) {
    loaded.samples.clear();
    const Fields conditions{{"nodes", job.nodes().size()},
                            {"flooding_nodes", cast.flooding_nodes},
                            {"ranks_per_node", job.lanes()},
                            {"idle", before}};
    lab.record(latency.id, loaded, conditions);
    const auto [low, high] = std::pair(loaded.at_best(Better::lower), loaded.at_worst(Better::lower));
    lab.record(factor.id, {loaded.value / before, low / before, high / before, loaded.statistic}, conditions);
  };
  record(mpi_metric::congested_latency, mpi_metric::congested_factor, median_of(flooded), median(idle));
  if (flooded.size() < least_trips) throw Skip("under {} small messages got through the flood", least_trips);
  record(mpi_metric::congested_latency_p99, mpi_metric::congested_factor_p99, p99_of(flooded), p99_of(idle).value);
}

}  // namespace

Benchmark define_benchmark() {
  using namespace mpi_metric;
  return {
      .id = load_benchmark,
      .topic = cluster_topic,
      .scope = Scope::ranks,
      .summary = "Each node's bandwidth and messages with several ranks, and small messages' latency in a flood",
      .method =
          "All ranks of a node stream to those of a neighbour, each way in turn, until a common deadline. A "
          "node's figure is the slower direction with the best of three partners. Then a fifth of the nodes "
          "time an 8 B round trip each millisecond, first on an idle fabric, and again while all others exchange "
          "256 KiB messages "
          "all to all and all to one. Messages are verified.",
      .plan = [](const Lab&) { return Plan{.seconds = 8, .memory = 4 * buffer_size}; },
      .experiments = {NodeRanks::experiment(nodes_experiment, 0, measure_nodes,
                                            {node_bandwidth, node_message_rate}),
                      NodeRanks::experiment(
                          "flood", 1, measure_congestion,
                          {congested_latency, congested_latency_p99, congested_factor, congested_factor_p99})},
      .follow =
          [](Lab& lab) {
            return NodeRanks::follow(lab, {measure_nodes, measure_congestion});
          }};
}

}  // namespace hwlimits
