#include "cluster/adapters.hpp"

#include <cmath>

#include "cluster/fabric_files.hpp"
#include "cluster/links.hpp"
#include "machine/clock.hpp"
#include "support/hostlist.hpp"
#include "support/pairings.hpp"

namespace hwlimits {
namespace {

class PortListener : public LinkListener {
 public:
  void measured(const NodePair& pair, const LinkFigures& figures) override {
    // An adapter may be slow in one direction only.
    const auto& slower = figures[1][1] < figures[2][1] ? figures[1] : figures[2];
    rates_[pair] = {slower[1], slower[0], slower[2]};
  }
  void failed(const NodePair& pair, const std::string& reason) override {
    for (const auto& node : {pair.first, pair.second}) failures_[node].push_back(reason);
  }
  void carried(const NodePair& pair) override { carried_.insert(pair); }

  /// Returns why there is no figure at all; empty where there are some.
  std::string write(const std::string& port, const PortReadings& ports, FabricFiles& files) const {
    std::map<std::string, std::vector<Figure>> by_node;
    for (const auto& [pair, rate] : rates_) {
      if (!carried_.contains(pair) || !carried_.contains({pair.second, pair.first})) continue;
      for (const auto& node : {pair.first, pair.second}) by_node[node].push_back(rate);
    }
    if (by_node.empty()) {
      if (!rates_.empty()) return "this MPI did not keep to that port";
      return failures_.empty() ? "the time was up" : "its " + failures_.begin()->second.front();
    }
    const MetricSpec& spec = mpi_metric::adapter_bandwidth;
    for (const auto& [node, rates] : by_node) {
      const auto best = std::max_element(rates.begin(), rates.end(),
                                         [](const auto& a, const auto& b) { return a.value < b.value; });
      Metric metric{spec.id,        Place::port(port).in_node(node), *best, spec.unit, spec.better, spec.label,
                    link_benchmark, {{"best_of", rates.size()}}};
      if (const double rate = ports.at(node).at(port).rdma_rate; rate > 0) metric.limit = rate;
      files.add(metric);
    }
    for (const auto& [node, reasons] : failures_) {
      if (reasons.size() < 2 || by_node.contains(node)) continue;
      files.add(Unmeasured{spec.id, Place::port(port).in_node(node), link_benchmark,
                           fmt::format("with {}, its {}", counted(reasons.size(), "partner"), reasons.front())});
    }
    return {};
  }

 private:
  std::map<NodePair, Figure> rates_;
  std::map<std::string, std::vector<std::string>> failures_;
  std::set<NodePair> carried_;
};

/// By their ports' names, the nodes that have several.
std::map<std::vector<std::string>, std::vector<std::string>> like_nodes(const PortReadings& ports) {
  std::map<std::vector<std::string>, std::vector<std::string>> nodes;
  for (const auto& [node, own] : ports) {
    std::vector<std::string> names;
    for (const auto& [port, reading] : own) {
      if (reading.is_of_fabric) names.push_back(port);
    }
    if (names.size() > 1) nodes[names].push_back(node);
  }
  std::erase_if(nodes, [](const auto& entry) { return entry.second.size() < 2; });
  return nodes;
}

/// Neighbours by name, which most likely share a switch, so that thin uplinks do not pass for slow adapters.
std::vector<NodePair> near_pairs(std::vector<std::string> nodes) {
  std::sort(nodes.begin(), nodes.end(), natural_less);
  std::vector<NodePair> pairs;
  for (std::size_t round = 0; round < pairing_rounds(std::min<std::size_t>(nodes.size(), 7)); ++round) {
    for (const auto& [a, b] : near_pairings_of_round(nodes.size(), round)) pairs.emplace_back(nodes[a], nodes[b]);
  }
  return pairs;
}

bool has_adapter_figure(const Fleet& fleet, const std::string& node, const std::string& port) {
  if (!fleet.extras.contains(node)) return false;
  return std::ranges::any_of(fleet.extras.at(node).metrics, [&](const Metric& metric) {
    return metric.id == mpi_metric::adapter_bandwidth.id && metric.on == Place::port(port);
  });
}

}  // namespace

std::vector<std::string> measure_adapters(const SlurmRequest& request, const Fleet& fleet,
                                          const PortReadings& ports, const std::vector<std::string>& blamed) {
  const double deadline = now_seconds() + request.link_budget;
  std::vector<std::string> gaps;
  FabricFiles files(request);
  for (const auto& [names, nodes] : like_nodes(ports)) {
    log_stage(fmt::format("Adapters: {} on each of {}", names.size(), counted(nodes.size(), "node")));
    for (const auto& port : names) {
      const auto is_done = [&](const std::string& node) {
        return has_adapter_figure(fleet, node, port) && !contains(blamed, node);
      };
      if (std::all_of(nodes.begin(), nodes.end(), is_done)) continue;
      PortListener listener;
      // A port that hangs must leave the others their share of the time.
      const auto ports_left = static_cast<double>(&names.back() - &port + 1);
      test_links(request, {near_pairs(nodes), std::lerp(now_seconds(), deadline, 1 / ports_left), port}, listener);
      if (stop_signal() != 0) return gaps;
      if (const std::string gap = listener.write(port, ports, files); !gap.empty())
        gaps.push_back(
            fmt::format("The port {} of {} was not measured by itself: {}.", port, format_hostlist(nodes), gap));
      files.save();
    }
  }
  return gaps;
}

}  // namespace hwlimits
