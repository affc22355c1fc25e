// Latency and bandwidth from each NUMA node's cores to each node's memory. A node without allowed CPUs gets no
// threads, and one without room gets no buffers.
#include <map>

#include "interconnect/node_pairs.hpp"
#include "workloads/chain.hpp"
#include "workloads/streamer.hpp"
#include "workloads/working_set.hpp"

namespace hwlimits {
namespace {

const MetricSpec numa_latency{.id = "numa.latency",
                              .unit = unit::seconds,
                              .better = Better::lower,
                              .label = "NUMA latency",
                              .meaning = {"page_size"},
                              .base_page_loss = base_page_loss_when_scattered,
                              .remedy = remedy::slow_ram,
                              .rung = "Farthest RAM"};
const MetricSpec numa_bandwidth{.id = "numa.bandwidth",
                                .unit = unit::bandwidth,
                                .better = Better::higher,
                                .label = "NUMA read",
                                .meaning = {"page_size"},
                                .base_page_loss = base_page_loss_when_streaming,
                                .remedy = remedy::low_ram_bandwidth};

std::map<int, Cpus> cores_by_node(const Lab& lab) {
  std::map<int, Cpus> nodes;
  for (const auto& cpu : lab.topology.busy_cores()) nodes[cpu.numa_node].push_back(cpu);
  return nodes;
}

std::set<NumaPair> chosen_pairs(const Lab& lab) {
  std::set<int> sources;
  for (const auto& cpu : lab.topology.busy_cores()) sources.insert(cpu.numa_node);
  const std::size_t nodes = lab.topology.nodes.size();
  const bool takes_all = nodes <= 4 || lab.options.effort == Effort::full;
  return sample_pairs(lab.topology.nodes, sources, takes_all ? nodes * nodes : 3);
}

using Cell = std::function<Figure(const Cpus& from, int to, const WorkingSet& ram)>;

/// Records the chosen pairs, and the worst of them as the headline.
void measure_matrix(Lab& lab, const char* id, const std::function<WorkingSet(const Cpus&)>& working_set,
                    const Cell& measure) {
  std::vector<Metric> cells;
  const auto sources = cores_by_node(lab);
  for (const auto& node : lab.topology.nodes) {
    if (!sources.contains(node.id))
      lab.unmeasured(id, "the node has no CPU that this run may use", Place::numa(node.id));
  }
  const auto pairs = chosen_pairs(lab);
  bool any_remote = false;
  for (const auto& [from, cores] : sources) {
    const WorkingSet ram = working_set(cores);
    for (const auto& to : lab.topology.nodes) {
      if (!pairs.contains({from, to.id})) continue;
      const Place place = Place::pair(Place::numa(from), Place::numa(to.id));
      try {
        if (to.memory && *to.memory < 4 * ram.size) throw Skip("the node has too little memory");
        cells.push_back(lab.record(id, measure(cores, to.id, ram), ram.conditions(), place));
        any_remote = any_remote || from != to.id;
      } catch (const Skip& skip) {
        lab.unmeasured(id, skip.what(), place);
      }
    }
  }
  // A local figure must not pass for the worst pair's.
  if (cells.empty() || (!any_remote && lab.topology.nodes.size() > 1))
    throw Skip("no pair of nodes could be measured");
  std::sort(cells.begin(), cells.end(), [](const Metric& a, const Metric& b) {
    return a.better == Better::lower ? a.figure.value < b.figure.value : a.figure.value > b.figure.value;
  });
  Metric& headline = lab.record(id, cells.back().figure, cells.back().conditions);
  headline.conditions["pair"] = cells.back().on.text();
  headline.conditions["pairs"] = cells.size();
  headline.conditions["best"] = cells.front().figure.value;
}

void measure_latency(Lab& lab) {
  measure_matrix(
      lab, "numa.latency", [&](const Cpus& cores) { return chain_working_set(lab, cores.front()); },
      [&](const Cpus& from, int to, const WorkingSet& ram) {
        const Pin pin(from.front());
        Chain chain(ram.size, lab.topology.line_size, Pages::huge, to);
        chain.link_in_ram();
        return chase(lab, chain, ram_quantum, as_point(chase_in_ram));
      });
}

void measure_bandwidth(Lab& lab) {
  std::optional<Variant> winner;
  measure_matrix(
      lab, "numa.bandwidth", [&](const Cpus& cores) { return stream_working_set(lab, cores, 1); },
      [&](const Cpus& from, int to, const WorkingSet& ram) {
        Streamer streamer(lab, from, ram.size, false, to);
        // One kernel for all pairs, so that they differ only in their path.
        if (!winner) winner = streamer.search(Operation::read);
        return streamer.measure(*winner, as_point(stream_from_ram));
      });
}

Plan plan(const Lab& lab) {
  if (lab.topology.nodes.size() < 2 && lab.options.effort != Effort::full) throw Skip("needs two NUMA nodes");
  Bytes memory = 0;
  const auto sources = cores_by_node(lab);
  for (const auto& entry : sources) {
    memory = std::max({memory, stream_working_set(lab, entry.second, 1).size,
                       scaled(chain_working_set(lab, entry.second.front()).size, chain_copies)});
  }
  const double seconds = (0.06 + 0.25 * in_gib(memory)) * static_cast<double>(chosen_pairs(lab).size());
  // Many pairs check each other, and take too long to repeat.
  return {.seconds = 0.3 + seconds, .repeat_seconds = seconds < 3 ? seconds : 0, .memory = memory};
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "memory-numa",
          .topic = "memory",
          .summary = "Latency and read bandwidth between NUMA nodes",
          .method =
              "Binds a buffer to each node in turn. One core of each node follows the chain of ram.latency through "
              "it, then all that node's cores read it. With more than four nodes, only three pairs of each kind "
              "are measured beside the local ones, unless the run is --full. The headline is the worst pair.",
          .plan = plan,
          .experiments = {{"latency", measure_latency, {numa_latency}},
                          {"bandwidth", measure_bandwidth, {numa_bandwidth}}}};
}

}  // namespace hwlimits
