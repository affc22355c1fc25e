// Holds links and adapters to what their ports state: the rate, and the error counters.
#include <fmt/format.h>

#include "judge/facts.hpp"
#include "judge/fleet/fabric.hpp"
#include "judge/fleet/fleet_rules.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Published figures reach 82 to 98% of an RDMA port's rate. Half the PCIe lanes give half.
constexpr double least_share_of_rate = 0.6;
/// InfiniBand allows one bit in 10^12 to be wrong, which is about 25 in a minute at 400 Gb/s.
constexpr double most_receive_errors = 100;

/// A provider may cap a guest's port below the rate that it states. Its peers still show a slow link.
bool has_sure_rates(const Fleet& fleet, const std::string& node) {
  if (!fleet.nodes.contains(node)) return true;
  const Result& result = fleet.result_of(node);
  return !result.is_virtual() && std::ranges::all_of(result.facts, [&](const Fact& fact) {
    return fact.id != "net.rate" || states_true_rate(result, fact.on);
  });
}

/// That of its slowest RDMA port. One TCP stream seldom fills a fast port, so Ethernet alone gives no yardstick.
std::optional<double> port_rate_of(const Fleet& fleet, const std::string& node) {
  if (!has_sure_rates(fleet, node)) return {};
  if (const auto stated = fleet.link_limits.find(node); stated != fleet.link_limits.end()) return stated->second;
  if (!fleet.nodes.contains(node)) return {};
  const Result& result = fleet.result_of(node);
  std::optional<double> slowest;
  for (const auto& fact : result.facts) {
    const auto rate = fact.id == "net.rate" ? fact.value.number() : std::nullopt;
    if (rate && result.fact_holds("net.rdma", fact.on)) slowest = std::min(*rate, slowest.value_or(*rate));
  }
  return slowest;
}

struct PortShare {
  std::string node;
  /// Such as "Its best link".
  std::string subject;
  double value;
  double rate;

  std::string text() const {
    return fmt::format("{} gives {}, which is {} of the port's {:.4g} Gb/s", subject,
                       format_quantity(value, unit::bandwidth), format_percent(value / rate), rate * 8 / 1e9);
  }
};

/// Returns the nodes that it blames. What most share is the fault of none: draining them would mend nothing.
std::set<std::string> judge_shares(std::vector<PortShare> shares, FleetVerdict& verdict) {
  const std::size_t all = shares.size();
  std::erase_if(shares, [](const PortShare& share) { return share.value >= least_share_of_rate * share.rate; });
  std::set<std::string> nodes;
  for (const auto& share : shares) nodes.insert(share.node);
  if (2 * shares.size() <= all) {
    for (const auto& share : shares) verdict.blame(share.node, {"net.rate", share.text()});
    return nodes;
  }
  verdict.bad_paths.push_back(
      fmt::format("{} stay far below their ports' rate, so check that MPI uses RDMA and not TCP, and the adapters' "
                  "PCIe slots. {}: {}",
                  format_hostlist({nodes.begin(), nodes.end()}), shares.front().node, shares.front().text()));
  return {};
}

void judge_error_counters(const std::string& node, const Metric& errors, FleetVerdict& verdict) {
  std::vector<std::string> rises;
  bool is_fault = false;
  for (const auto& [counter, rise] : errors.conditions) {
    rises.push_back(counter + " by " + rise.text());
    const bool broke_link = counter.starts_with("link_") || counter.starts_with("carrier_");
    is_fault = is_fault || rise.number() > (broke_link ? 0 : most_receive_errors);
  }
  if (rises.empty()) return;
  const std::string text = fmt::format("{} counted errors during the link test: {}", errors.on, join(rises, ", "));
  if (is_fault) {
    verdict.blame(node, {errors.id, text + ". Reseat or replace its cable.", NamedFault::Kind::part, errors.on});
  } else {
    verdict.notes.push_back(fmt::format("{}: {}. So few are no fault.", node, text));
  }
}

/// A port that is dead where its like work is a fault. Where none works, it may not be meant for MPI.
void judge_dead_ports(const Fleet& fleet, FleetVerdict& verdict) {
  std::map<std::string, std::set<std::string>> working;
  for (const auto& [node, extras] : fleet.extras) {
    for (const auto& metric : extras.metrics) working[subject_of(metric)].insert(node);
  }
  std::map<std::string, std::map<std::string, Unmeasured>> dead;
  for (const auto& [node, extras] : fleet.extras) {
    for (const auto& gap : extras.unmeasured) {
      if (!working[subject_of(gap)].contains(node)) dead[subject_of(gap)][node] = gap;
    }
  }
  for (const auto& [subject, nodes] : dead) {
    const bool are_few = working[subject].size() > 2 * nodes.size();
    for (const auto& [node, gap] : nodes) {
      const std::string text = fmt::format("{} was not measured: {}", subject, gap.reason);
      are_few ? verdict.blame(node, {gap.id, text, NamedFault::Kind::part, gap.on}) : verdict.doubt(text, node);
    }
  }
}

}  // namespace

void judge_link_rates(const Fleet& fleet, const Fabric& fabric, Explained& explained, FleetVerdict& verdict) {
  const LinkFigureSet* set = fabric.set_in(unit::bandwidth);
  if (set == nullptr) return;
  std::vector<double> rates;
  for (const auto& node : fabric.names) rates.push_back(port_rate_of(fleet, node).value_or(0));
  std::map<std::uint32_t, PortShare> best;
  for (const auto& figure : set->figures) {
    const double rate = std::min(rates[figure.from], rates[figure.to]);
    if (!(rate > 0) || explained.has_adapter_of(figure)) continue;
    for (const auto node : {figure.from, figure.to}) {
      // A node that has no neighbour on its switch is held back by the tree.
      if (set->best_links[node].tier > 0) continue;
      PortShare& share = best.try_emplace(node, PortShare{{}, {}, 0, 1}).first->second;
      if (figure.value() / rate < share.value / share.rate) continue;
      share = {fabric.names[node], "Its best link", figure.value(), rate};
    }
  }
  std::vector<PortShare> shares;
  for (const auto& entry : best) shares.push_back(entry.second);
  const auto blamed = judge_shares(shares, verdict);
  for (const auto& [node, share] : best)
    explained.adapters[node] = explained.adapters[node] || blamed.contains(share.node);
}

void judge_ports(const Fleet& fleet, FleetVerdict& verdict) {
  std::map<Place, std::map<std::string, PortShare>> by_port;
  for (const auto& [node, extras] : fleet.extras) {
    for (const auto& metric : extras.metrics) {
      if (metric.id == port_errors_id) judge_error_counters(node, metric, verdict);
      if (!metric.limit || metric.unit != unit::bandwidth || !has_sure_rates(fleet, node)) continue;
      PortShare& best = by_port[metric.on][node];
      if (metric.figure.value >= best.value) best = {node, metric.on.text(), metric.figure.value, *metric.limit};
    }
  }
  for (const auto& [port, nodes] : by_port) {
    std::vector<PortShare> shares;
    for (const auto& node : nodes) shares.push_back(node.second);
    judge_shares(shares, verdict);
  }
  judge_dead_ports(fleet, verdict);
}

}  // namespace hwlimits
