// A shared file system, from each node by itself and from more and more at once. A node's own cache would answer
// for what it wrote, so each reads what another wrote. All stop at one time: with equal work, the slowest would end
// alone, and the total would be its rate.
#include "analysis/statistics.hpp"
#include "mpi/shared_folder.hpp"
#include "protocol/link_report.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

using Nodes = std::vector<std::size_t>;

/// A larger cluster's nodes take their turns in batches.
constexpr std::size_t most_turns = 32;

/// Each node's write rate by itself, where that was measured.
struct Clients {
  explicit Clients(const Lab& /*lab*/) {}
  std::map<std::size_t, double> rates;
};

class Trial {
 public:
  explicit Trial(Lab& lab) : job(lab.shared<NodeRanks>()), folder(lab), lab_(lab) {}

  /// Each of these gives what every rank did, and takes the seconds of a default run.
  std::vector<Done> write(const Nodes& nodes, Bytes each, bool is_one_file, double seconds) {
    each_ = each;
    is_one_file_ = is_one_file;
    // A client may remember the size at which it left the file, and find the others' parts beyond its end.
    folder.together(is_one_file && job.world().rank() == 0, [&] {
      make_sparse_file(extent_of(job.node(), each).file, each * job.world().size());
      return Done();
    });
    return folder.together(contains(nodes, job.node()),
                           [&] { return work_.write(extent_of(job.node(), each), lab_.sample_seconds(seconds)); });
  }

  /// `writer` is the node whose data this one reads.
  std::vector<Done> read(const Nodes& nodes, std::size_t writer, const std::vector<Done>& written,
                         double seconds) const {
    return folder.together(contains(nodes, job.node()), [&] {
      const auto size = static_cast<Bytes>(written[job.counterpart_on(writer)].amount);
      return work_.read(extent_of(writer, size), lab_.sample_seconds(seconds), job.nodes()[writer]);
    });
  }

  /// On the files of `owner`, of which `created` has the number unless they are yet to be made.
  std::vector<Done> call(FileCall call, const Nodes& nodes, std::size_t owner, const std::vector<Done>& created,
                         double seconds) const {
    return folder.together(contains(nodes, job.node()), [&] {
      const int rank = job.counterpart_on(owner);
      const auto count = created.empty() ? folder.room_for_each(folder.clients().size()).files
                                         : static_cast<std::uint64_t>(created[rank].amount);
      return call_on_files(call, folder.of_rank(rank), count, lab_.sample_seconds(seconds));
    });
  }

  void start_afresh() {
    folder.empty();
    mark_ = folder.new_mark();
  }

  /// Until the last of their ranks was done.
  double rate_of(const Nodes& nodes, const std::vector<Done>& by_rank) const {
    Done all;
    for (const std::size_t node : nodes) {
      for (const int rank : job.ranks_on(node))
        all = {all.amount + by_rank[rank].amount, std::max(all.seconds, by_rank[rank].seconds)};
    }
    return all.amount / all.seconds;
  }

  Fields conditions(std::size_t nodes) const {
    return {{"nodes", nodes}, {"ranks_per_node", job.lanes()}, {"file_system", folder.type()}};
  }

  const NodeRanks& job;
  SharedFolder folder;

 private:
  Extent extent_of(std::size_t node, Bytes size) const {
    const int rank = job.counterpart_on(node);
    const std::uint64_t mark = mark_ + rank;
    // A new name each time, since a client may remember the old file's size.
    const std::string name = fmt::format("data-{:x}", mark_);
    if (is_one_file_) return {folder.of_rank(0) / name, rank * each_, size, mark};
    return {folder.of_rank(rank) / name, 0, size, mark};
  }

  Lab& lab_;
  FileWork work_;
  std::uint64_t mark_ = folder.new_mark();
  Bytes each_ = 0;
  bool is_one_file_ = false;
};

/// Batches of equal size, each spread over the cluster, and then the few nodes that are left.
std::vector<Nodes> turns_of(const Nodes& clients) {
  const std::size_t batch = (clients.size() + most_turns - 1) / most_turns;
  const std::size_t full = clients.size() / batch;
  std::vector<Nodes> turns((clients.size() + batch - 1) / batch);
  for (std::size_t i = 0; i < clients.size(); ++i) turns[i < full * batch ? i % full : full].push_back(clients[i]);
  return turns;
}

/// The next node that did half of the usual amount or more. A slow one leaves too little to time another by.
std::size_t productive_neighbour(const Trial& trial, const std::vector<Done>& by_rank) {
  const Nodes& clients = trial.folder.clients();
  std::vector<double> amounts;
  for (const std::size_t node : clients) amounts.push_back(by_rank[trial.job.counterpart_on(node)].amount);
  const double least = median(amounts) / 2;
  const std::size_t own = std::ranges::find(clients, trial.job.node()) - clients.begin();
  for (std::size_t step = 1; step < clients.size(); ++step) {
    if (const std::size_t other = (own + step) % clients.size(); amounts[other] >= least) return clients[other];
  }
  return clients[(own + 1) % clients.size()];
}

void measure_turns(Lab& lab) {
  Trial trial(lab);
  const NodeRanks& job = trial.job;
  const Nodes& clients = trial.folder.clients();
  const auto turns = turns_of(clients);
  const auto in_turns = [&](const MetricSpec& metric, const auto& work) {
    std::vector<Done> all(job.world().size());
    for (const Nodes& nodes : turns) {
      const auto by_rank = work(nodes);
      Fields conditions = trial.conditions(1);
      conditions["at_once"] = nodes.size();
      for (const std::size_t node : nodes) {
        for (const int rank : job.ranks_on(node)) all[rank] = by_rank[rank];
        lab.record(metric.id, {trial.rate_of({node}, by_rank)}, conditions, Place::node(job.nodes()[node]));
      }
    }
    return all;
  };
  const std::size_t own = job.node();
  const Bytes each = trial.folder.room_for_each(clients.size()).bytes;
  const auto written =
      in_turns(mpi_metric::shared_write, [&](const Nodes& nodes) { return trial.write(nodes, each, false, 0.4); });
  const std::size_t writer = productive_neighbour(trial, written);
  in_turns(mpi_metric::shared_read, [&](const Nodes& nodes) { return trial.read(nodes, writer, written, 0.4); });
  trial.start_afresh();
  const auto calls = [&](FileCall call, std::size_t owner, const std::vector<Done>& created) {
    return [=, &trial](const Nodes& nodes) { return trial.call(call, nodes, owner, created, 0.1); };
  };
  const auto created = in_turns(mpi_metric::shared_create, calls(FileCall::create, own, {}));
  in_turns(mpi_metric::shared_stat, calls(FileCall::stat, productive_neighbour(trial, created), created));
  in_turns(mpi_metric::shared_delete, calls(FileCall::remove, own, created));

  for (const std::size_t node : clients) lab.shared<Clients>().rates[node] = trial.rate_of({node}, written);
  for (const auto& [node, reason] : trial.folder.left_out())
    lab.unmeasured(mpi_metric::shared_write.id, reason, Place::node(job.nodes()[node]));
}

/// The node before this one in a ring of `nodes`.
std::size_t previous_in(const Nodes& nodes, std::size_t node) {
  const std::size_t place = std::ranges::find(nodes, node) - nodes.begin();
  return nodes[(place + nodes.size() - 1) % nodes.size()];
}

/// Doubling, or on a large cluster quadrupling, up to all.
std::vector<std::size_t> node_counts(std::size_t all) {
  std::vector<std::size_t> counts;
  for (std::size_t count = 1; count<all; count *= all> 32 ? 4 : 2) counts.push_back(count);
  counts.push_back(all);
  return counts;
}

void measure_bandwidth(Lab& lab, Trial& trial, const Nodes& order, bool is_one_file) {
  const MetricSpec& write = is_one_file ? mpi_metric::one_file_write : mpi_metric::shared_write;
  const MetricSpec& read = is_one_file ? mpi_metric::one_file_read : mpi_metric::shared_read;
  const auto curve_of = [&](CurveId id, const MetricSpec& metric) {
    return Curve{
        .id = id, .label = metric.label + " against the nodes", .x_unit = unit::number, .unit = metric.unit};
  };
  Curve writes =
      curve_of(is_one_file ? CurveId("shared_disk.one_file.write") : CurveId("shared_disk.write"), write);
  Curve reads = curve_of(is_one_file ? CurveId("shared_disk.one_file.read") : CurveId("shared_disk.read"), read);
  for (const std::size_t count : node_counts(order.size())) {
    Nodes writers;
    Nodes readers;
    for (std::size_t i = 0; i < count; ++i) {
      writers.push_back(order[i]);
      readers.push_back(order[(i + 1) % order.size()]);
    }
    std::vector<double> write_rates;
    std::vector<double> read_rates;
    const double seconds = count == order.size() ? 2 : 0.7;
    while (write_rates.size() < 3) {
      const auto written = trial.write(writers, trial.folder.room_for_each(count).bytes, is_one_file, seconds);
      write_rates.push_back(trial.rate_of(writers, written));
      read_rates.push_back(
          trial.rate_of(readers, trial.read(readers, previous_in(order, trial.job.node()), written, seconds)));
      trial.start_afresh();
    }
    writes.points.push_back({static_cast<double>(count), median_of(write_rates)});
    reads.points.push_back({static_cast<double>(count), median_of(read_rates)});
  }
  writes.conditions = reads.conditions = trial.conditions(order.size());
  lab.record(write.id, writes.points.back().figure, writes.conditions);
  lab.record(read.id, reads.points.back().figure, reads.conditions);
  lab.record(reads);
  const Curve& recorded = lab.record(writes);
  if (!is_one_file) lab.record_knee(mpi_metric::shared_knee.id, recorded);
}

void measure_file_calls(Lab& lab, Trial& trial, const Nodes& nodes) {
  const std::size_t own = trial.job.node();
  std::map<std::string, std::vector<double>> rates;
  const auto time = [&](const MetricSpec& metric, FileCall call, std::size_t owner,
                        const std::vector<Done>& created) {
    auto by_rank = trial.call(call, nodes, owner, created, 1);
    rates[metric.id].push_back(trial.rate_of(nodes, by_rank));
    return by_rank;
  };
  for (int round = 0; round < 3; ++round) {
    const auto created = time(mpi_metric::shared_create, FileCall::create, own, {});
    time(mpi_metric::shared_stat, FileCall::stat, previous_in(nodes, own), created);
    time(mpi_metric::shared_delete, FileCall::remove, own, created);
    trial.start_afresh();
  }
  for (const auto& [id, samples] : rates) lab.record(id, median_of(samples), trial.conditions(nodes.size()));
}

void measure_together(Lab& lab) {
  Trial trial(lab);
  // The fastest come first, so that a slow client does not stand for the curve's first points.
  Nodes order = trial.folder.clients();
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t node) { return lab.shared<Clients>().rates[node]; });
  for (const bool is_one_file : {false, true}) measure_bandwidth(lab, trial, order, is_one_file);
  measure_file_calls(lab, trial, order);
}

Plan plan(const Lab& /*lab*/) {
  const auto nodes = static_cast<std::size_t>(leading_integer(environment("SLURM_JOB_NUM_NODES")).value_or(2));
  const double turns = 1.1 * static_cast<double>(std::min(nodes, most_turns));
  return {.seconds = turns + 8.4 * static_cast<double>(node_counts(nodes).size() - 1) + 33,
          .memory = 8 * file_block};
}

}  // namespace

Benchmark define_benchmark() {
  using namespace mpi_metric;
  return {.id = shared_disk_benchmark,
          .topic = cluster_topic,
          .scope = Scope::ranks,
          .summary = "A shared file system's bandwidth and calls a second, from each node and from all at once",
          .method =
              "Each rank writes 1 MiB blocks through the system's cache until a common deadline, and the time "
              "includes the last sync. Another node then reads and verifies them. The ranks have a file each, or "
              "their own parts of one. Empty files are created and deleted in a folder for each rank, and another "
              "node examines them. The nodes take turns, and then more and more work at once.",
          .plan = plan,
          .experiments = {NodeRanks::experiment(nodes_experiment, 0, measure_turns, {}),
                          NodeRanks::experiment("together", 1, measure_together,
                                                {shared_write, shared_read, one_file_write, one_file_read,
                                                 shared_create, shared_stat, shared_delete, shared_knee})},
          .follow = [](Lab& lab) {
            return NodeRanks::follow(lab, {measure_turns, measure_together});
          }};
}

}  // namespace hwlimits
