#include "judge/fleet/fleet_verdict.hpp"

#include "judge/fleet/baseline.hpp"
#include "judge/fleet/fleet_rules.hpp"
#include "judge/pooling.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

void sort_worst_first(std::vector<Slowness>& slow) {
  std::stable_sort(slow.begin(), slow.end(), [](const Slowness& a, const Slowness& b) {
    return a.norm.loss(a.value) > b.norm.loss(b.value);
  });
}

void put_in_order(FleetVerdict& verdict) {
  for (auto& [node, fault] : verdict.bad_nodes) {
    verdict.suspects.erase(node);
    sort_worst_first(fault.slow);
    sort_worst_first(fault.slower);
  }
  for (auto& [node, suspect] : verdict.suspects) {
    sort_worst_first(suspect.slow);
    sort_worst_first(suspect.slower);
  }
  if (verdict.baseline) sort_worst_first(verdict.baseline->fleet_wide);
  for (auto& doubt : verdict.doubts) sort_and_dedupe(doubt.second);
}

template <class ByNode>
std::vector<std::string> names_in(const ByNode& by_node) {
  std::vector<std::string> names;
  for (const auto& node : by_node) names.push_back(node.first);
  std::sort(names.begin(), names.end(), natural_less);
  return names;
}

}  // namespace

std::vector<const Metric*> latest_extras(const Fleet& fleet, const std::string& node) {
  std::vector<const Metric*> latest;
  const auto extras = fleet.extras.find(node);
  if (extras == fleet.extras.end()) return latest;
  // The latest of each comes last.
  for (auto metric = extras->second.metrics.rbegin(); metric != extras->second.metrics.rend(); ++metric) {
    const auto is_its_like = [&](const Metric* other) {
      return other->id == metric->id && other->on == metric->on;
    };
    const auto has_it = [&](const Result& result) { return result.metric(metric->id, metric->on) != nullptr; };
    if (std::ranges::none_of(latest, is_its_like) && std::ranges::none_of(fleet.nodes.at(node), has_it))
      latest.push_back(&*metric);
  }
  return latest;
}

Result best_of(const Fleet& fleet, const std::string& node) {
  const auto& results = fleet.nodes.at(node);
  Result best = results.front();
  for (std::size_t i = 1; i < results.size(); ++i) keep_better(best, results[i]);
  for (const Metric* metric : latest_extras(fleet, node)) best.metrics.push_back(*metric);
  return best;
}

std::vector<std::string> FleetVerdict::nodes_at_fault() const { return names_in(bad_nodes); }
std::vector<std::string> FleetVerdict::suspect_nodes() const { return names_in(suspects); }

Verdict FleetVerdict::verdict() const {
  const bool has_slowed = baseline && !baseline->fleet_wide.empty();
  if (!bad_nodes.empty() || !bad_links.empty() || !bad_paths.empty() || has_slowed) return Verdict::fail;
  return doubts.empty() && missing.empty() && suspects.empty() ? Verdict::pass : Verdict::inconclusive;
}

FleetVerdict judge_fleet(const Fleet& fleet, const std::optional<Spec>& spec, const Baseline* baseline) {
  const auto needs_peers = [&](const std::string& node) {
    return !spec && (baseline == nullptr || !baseline->machines.contains(node));
  };
  FleetVerdict verdict;
  judge_records(fleet, verdict);
  group_nodes(fleet, verdict);
  judge_links(fleet, verdict);
  judge_nodes(fleet, needs_peers, verdict);
  judge_health(fleet, verdict);
  judge_ports(fleet, verdict);
  if (spec) judge_by_spec(*spec, fleet, verdict);
  if (baseline != nullptr) judge_against(*baseline, fleet, verdict);
  judge_names(fleet, verdict);
  list_differences(fleet, verdict);
  put_in_order(verdict);
  return verdict;
}

std::map<std::string, Verdict> node_verdicts(const Fleet& fleet, const FleetVerdict& verdict) {
  std::map<std::string, Verdict> verdicts;
  for (const auto& node : fleet.nodes) verdicts[node.first] = Verdict::pass;
  for (const auto& [reason, nodes] : verdict.doubts) {
    for (const auto& node : nodes) verdicts[node] = Verdict::inconclusive;
  }
  for (const auto& node : verdict.suspects) verdicts[node.first] = Verdict::inconclusive;
  for (const auto& node : verdict.missing) verdicts[node] = Verdict::not_measured;
  for (const auto& node : verdict.bad_nodes) verdicts[node.first] = Verdict::fail;
  return verdicts;
}

}  // namespace hwlimits
