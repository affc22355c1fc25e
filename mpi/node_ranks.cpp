#include "mpi/node_ranks.hpp"

#include "machine/files.hpp"
#include "machine/inventory.hpp"
#include "mpi/chosen_port.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// The lanes take the adapters in turn, and each the nearest core that no earlier lane has.
Cpu cpu_of_lane(const Topology& topology, std::size_t lane) {
  const Cpus cores = topology.cores();
  Cpus taken;
  for (std::size_t earlier = 0; earlier <= lane % cores.size(); ++earlier) {
    const Cpus near = nearest_to_adapter(cores, earlier);
    taken.push_back(*std::ranges::find_if(near, [&](const Cpu& cpu) { return !contains(ids_of(taken), cpu.id); }));
  }
  return taken.back();
}

std::optional<Pin> pin_by_launchers_word(const Topology& topology) {
  for (const char* variable : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
    if (const auto lane = leading_integer(environment(variable)))
      return std::optional<Pin>(std::in_place, cpu_of_lane(topology, *lane));
  }
  return std::nullopt;
}

}  // namespace

NodeRanks::NodeRanks(const Lab& lab) : pin_(pin_by_launchers_word(lab.topology)) {
  std::array<char, 128> own{};
  machine_name().copy(own.data(), own.size() - 1);
  std::map<std::string, std::vector<int>, decltype(&natural_less)> by_name(natural_less);
  int rank = 0;
  for (const auto& name : world().gather(own)) by_name[name.data()].push_back(rank++);
  for (const auto& [name, ranks] : by_name) {
    if (name == own.data()) {
      node_ = nodes_.size();
      lane_ = std::ranges::find(ranks, session_.rank) - ranks.begin();
    }
    nodes_.push_back(name);
    ranks_.push_back(ranks);
  }
  pin_.emplace(cpu_of_lane(lab.topology, lane_));
}

void NodeRanks::require_nodes(std::size_t least, const char* in_words) const {
  if (nodes_.size() < least) throw Skip("needs ranks on {} nodes or more", in_words);
  if (std::ranges::any_of(ranks_, [&](const auto& ranks) { return ranks.size() != lanes(); }))
    throw Skip("needs equally many ranks on each node");
}

Experiment NodeRanks::experiment(const char* name, int index, void (*work)(Lab&), std::vector<MetricSpec> metrics) {
  const auto lead = [index, work](Lab& lab) {
    lab.shared<NodeRanks>().lockstep_.lead(index);
    work(lab);
  };
  return {name, lead, std::move(metrics)};
}

bool NodeRanks::follow(Lab& lab, const std::vector<void (*)(Lab&)>& works) {
  std::vector<std::function<void()>> experiments;
  for (const auto work : works) experiments.emplace_back([work, &lab] { work(lab); });
  return lab.shared<NodeRanks>().lockstep_.follow(experiments);
}

}  // namespace hwlimits
