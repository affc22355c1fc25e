// Collectives among the cards of several nodes, through NCCL or RCCL. MPI only brings the nodes together. A ring
// runs at the pace of its slowest node and cannot say which that is, so the nodes first run in pairs.
#include <set>

#include "device/discovery.hpp"
#include "libraries/collective_timer.hpp"
#include "machine/files.hpp"
#include "machine/inventory.hpp"
#include "mpi/lockstep.hpp"
#include "mpi/ranks.hpp"
#include "protocol/mpi_metrics.hpp"
#include "support/hostlist.hpp"
#include "support/pairings.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// A sound node is judged slow only if all its partners are.
constexpr std::size_t most_partners = 3;

/// Unlike the other MPI benchmarks it pins no rank: the library runs a thread for each card.
struct Job {
  explicit Job(const Lab& /*lab*/) {}

  const MpiSession session;
  const Lockstep lockstep;
};

using Text = std::array<char, 512>;

Text text_of(const std::string& words) {
  Text text{};
  words.copy(text.data(), text.size() - 1);
  return text;
}

/// Each rank's node.
std::vector<std::string> nodes_of(const Group& world) {
  std::vector<std::string> nodes;
  for (const Text& name : world.gather(text_of(machine_name()))) nodes.emplace_back(name.data());
  const std::size_t distinct = std::set(nodes.begin(), nodes.end()).size();
  if (distinct < 2) throw Skip("needs two nodes; gpu-collectives measures the cards of one");
  if (distinct < nodes.size()) throw Skip("needs one rank on each node, as from `srun --ntasks-per-node=1`");
  return nodes;
}

struct Node {
  Node(Lab& lab, const std::vector<std::string>& ids) : nccl(vendor_of(device_info(ids.front()))), cards(lab, ids) {
    if (lab.topology.cpus.size() < ids.size()) {
      throw Skip("its rank has {} for {}, which would time the scheduler; give it the node's CPUs, unbound",
                 counted(lab.topology.cpus.size(), "CPU"), counted(ids.size(), "GPU"));
    }
  }

  Nccl nccl;
  CardGroup cards;
};

/// All the cards of a group of nodes, as one communicator.
class Joined {
 public:
  Joined(const Lab& lab, const Node& node, const Group& group, Bytes wanted) {
    Membership membership;
    const auto counts = group.gather(static_cast<int>(node.cards.gpus.size()));
    membership.first_rank = std::accumulate(counts.begin(), counts.begin() + group.rank(), 0);
    membership.ranks = ranks = std::accumulate(counts.begin(), counts.end(), 0);
    const double least_capacity = -group.together([&] {
      if (group.rank() == 0) membership.id = node.nccl.new_id();
      return -static_cast<double>(Communicator::capacity_of(node.cards, wanted));
    });
    membership.id = group.from(0, membership.id);
    group.all_do(
        [&] { communicator_.emplace(node.nccl, node.cards, static_cast<Bytes>(least_capacity), membership); });
    try {
      group.all_do([&] { communicator_->join(); });
    } catch (const Error&) {
      communicator_->abort();
      throw;
    }
    timer.emplace(lab, *communicator_, [&group](const auto& work) { return group.together(work); });
  }

  int ranks = 0;
  std::optional<CollectiveTimer> timer;

 private:
  std::optional<Communicator> communicator_;
};

/// A node's best round so far.
struct Paired {
  /// 0 until a round has ended well.
  double value = 0;
  double low = 0;
  double high = 0;
  Bytes size = 0;
  int partner = 0;
  int gpus = 0;
  /// Those that ended well.
  int rounds = 0;
  /// Of the last round that did not.
  Text fault{};
};

/// One for each round, which is the node itself where it sits that round out.
std::vector<int> partners_of(std::size_t node, std::size_t nodes) {
  std::vector<int> partners(std::min(most_partners, pairing_rounds(nodes)), static_cast<int>(node));
  for (std::size_t round = 0; round < partners.size(); ++round) {
    for (const auto& [first, second] : pairings_of_round(nodes, round)) {
      if (node == first || node == second) partners[round] = static_cast<int>(first + second - node);
    }
  }
  return partners;
}

Paired best_of_pairs(const Lab& lab, const Node& node, const Group& world) {
  Paired best{.gpus = static_cast<int>(node.cards.gpus.size())};
  for (const int partner : partners_of(world.rank(), world.size())) {
    const Group two(std::min(partner, world.rank()));
    if (partner == world.rank()) continue;
    try {
      const Point point = Joined(lab, node, two, GiB).timer->sweep(Collective::allreduce, 16 * KiB, 4).back();
      const Figure& rate = point.figure;
      ++best.rounds;
      if (rate.value <= best.value) continue;
      best.value = rate.value;
      best.low = rate.low.value_or(rate.value);
      best.high = rate.high.value_or(rate.value);
      best.size = static_cast<Bytes>(point.x);
      best.partner = partner;
    } catch (const Error& error) {
      best.fault = text_of(error.what());
    }
  }
  return best;
}

/// What failed between two nodes would fail among all, and then name none.
void require_sound_pairs(const std::vector<Paired>& all, const std::vector<std::string>& nodes) {
  std::vector<std::string> with_some;
  std::vector<std::string> with_all;
  std::string fault;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].fault.front() == 0) continue;
    with_some.push_back(nodes[i]);
    if (all[i].value == 0) with_all.push_back(nodes[i]);
    if (fault.empty() || all[i].value == 0) fault = all[i].fault.data();
  }
  if (!with_all.empty())
    throw Error("all-reduce on {} failed with every partner ({})", format_hostlist(with_all), fault);
  if (!with_some.empty())
    throw Error("all-reduce failed in some pairs of {} ({})", format_hostlist(with_some), fault);
}

void measure_pairs(Lab& lab, const Node& node, const Group& world, const std::vector<std::string>& nodes) {
  const auto all = world.gather(best_of_pairs(lab, node, world));
  require_sound_pairs(all, nodes);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Paired& one = all[i];
    std::vector<std::string> tried;
    for (const std::size_t partner : partners_of(i, all.size())) {
      if (partner != i) tried.push_back(nodes[partner]);
    }
    lab.record(mpi_metric::gpu_allreduce_paired.id, {one.value, one.low, one.high},
               {{"gpus", one.gpus},
                {"partner", nodes[one.partner]},
                {"partners", join(tried, ",")},
                {"size", one.size},
                {"best_of", one.rounds}},
               Place::node(nodes[i]));
  }
}

void measure_all(Lab& lab, const Node& node, const Group& world) {
  const Joined all(lab, node, world, largest_collective(lab));
  Fields conditions{{"gpus", all.ranks}, {"nodes", world.size()}, {"library", node.nccl.version()}};
  record_sweep(lab, mpi_metric::gpu_allreduce_bandwidth, "mpi.gpu.allreduce",
               all.timer->sweep(Collective::allreduce), conditions);
  record_sweep(lab, mpi_metric::gpu_allgather_bandwidth, "mpi.gpu.allgather",
               all.timer->sweep(Collective::allgather), conditions);
  record_sweep(lab, mpi_metric::gpu_alltoall_bandwidth, "mpi.gpu.alltoall", all.timer->sweep(Collective::alltoall),
               conditions);
  conditions["size"] = 8;
  lab.record(mpi_metric::gpu_allreduce_latency.id, all.timer->latency(), conditions);
}

void on_every_rank(Lab& lab) {
  const Group& world = lab.shared<Job>().lockstep.world;
  const auto nodes = nodes_of(world);
  std::optional<Node> node;
  world.all_do([&] { node.emplace(lab, cards_for_collectives(lab)); });
  measure_pairs(lab, *node, world, nodes);
  measure_all(lab, *node, world);
  // With NCCL_DEBUG set the library prints as it ends, which must not fall between the result's lines.
  world.rest();
}

void measure(Lab& lab) {
  lab.shared<Job>().lockstep.lead();
  on_every_rank(lab);
}

/// On one node it ends as soon as MPI has started.
Plan plan(const Lab& /*lab*/) {
  const bool has_nodes = leading_integer(environment("SLURM_JOB_NUM_NODES")).value_or(1) > 1;
  return {.seconds = has_nodes ? 45 : 0.5};
}

}  // namespace

Benchmark define_benchmark() {
  using namespace mpi_metric;
  return {.id = "mpi-gpu-collectives",
          .topic = "mpi",
          .scope = Scope::ranks,
          .summary = "All-reduce, all-gather and all-to-all among the GPUs of several nodes, through NCCL or RCCL",
          .method =
              "One rank on each node drives all its cards. Each node first runs an all-reduce with up to three "
              "partners in turn, and keeps its best. Then all nodes run together, with sizes, bus bandwidth and "
              "checks as in gpu-collectives. A sample is the slowest node's time.",
          .plan = plan,
          .experiments = {{"collectives",
                           measure,
                           {gpu_allreduce_bandwidth, gpu_allgather_bandwidth, gpu_alltoall_bandwidth,
                            gpu_allreduce_latency, gpu_allreduce_paired}}},
          .follow = [](Lab& lab) { return lab.shared<Job>().lockstep.follow({[&] { on_every_rank(lab); }}); }};
}

}  // namespace hwlimits
