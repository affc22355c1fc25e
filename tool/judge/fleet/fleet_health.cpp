// Holds each node to its hardware's own ratings, which shows a fault that all its peers share.
#include <fmt/format.h>

#include "judge/facts.hpp"
#include "judge/fleet/fleet_rules.hpp"
#include "judge/rules/rules.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

struct FailedCheck {
  std::string node;
  Assessment check;
  /// Null for a check of a fact or a counter.
  const Metric* metric;
  std::size_t measurements;
};

/// By the check's id.
std::map<std::string, std::vector<FailedCheck>> failed_checks(const Fleet& fleet, const Group& group) {
  std::map<std::string, std::vector<FailedCheck>> failed;
  for (const auto& node : group.nodes) {
    const auto& results = fleet.nodes.at(node);
    for (auto& check :
         (results.size() == 1 ? health_of(results.front()) : health_of(best_of(fleet, node))).checks) {
      if (check.verdict != Verdict::fail) continue;
      const std::size_t measurements = std::count_if(results.begin(), results.end(), [&](const Result& one) {
        return one.metric(check.id, check.on) != nullptr;
      });
      failed[check.id].push_back({node, check, results.front().metric(check.id, check.on), measurements});
    }
  }
  return failed;
}

std::string fault_text(const Assessment& check, const Result& result) {
  return check.on == host ? check.message()
                          : with_pci_address(check.on.text(), check.on, result) + ": " + check.message();
}

void judge_check(const std::vector<FailedCheck>& failures, const Fleet& fleet, const Group& group,
                 FleetVerdict& verdict) {
  std::set<std::string> nodes;
  for (const auto& failure : failures) nodes.insert(failure.node);
  const bool is_shared = 2 * nodes.size() > group.nodes.size();
  for (const auto& [node, check, metric, measurements] : failures) {
    if (verdict.stale.contains(node)) continue;
    // Among sound peers one low figure may be a dip, and the comparison with them has weighed that. A guest with no
    // peers cannot tell its own fault from a busy neighbour.
    const bool is_guest = fleet.result_of(node).is_virtual();
    const bool is_weak = group.nodes.size() >= min_peers ? !is_shared : is_guest;
    const bool may_be_dip = metric != nullptr && measurements < 2 && is_weak;
    if (metric != nullptr && measurements < 2) verdict.nodes_to_repeat[node].insert(metric->benchmark);
    if (!may_be_dip || verdict.bad_nodes.contains(node)) {
      const auto kind = metric != nullptr ? NamedFault::Kind::figure : NamedFault::Kind::part;
      // The driver's word and a comparison with peers tell of the same loss.
      const std::string id = check.id == "gpu.lost_cards" ? "gpu.count" : check.id;
      verdict.blame(node, {id, fault_text(check, fleet.result_of(node)), kind, check.on});
    } else if (!verdict.suspects.contains(node)) {
      verdict.doubt(fmt::format("its {} was below the normal range once; measure it again", check.id), node);
    }
  }
  if (is_shared && nodes.size() > 1)
    verdict.notes.push_back(fmt::format("{} of the {} nodes of {} share one fault, so look for a common cause: {}.",
                                        nodes.size(), group.nodes.size(), group.hardware,
                                        failures.front().check.problem));
}

}  // namespace

void judge_health(const Fleet& fleet, FleetVerdict& verdict) {
  for (const auto& group : verdict.groups) {
    for (const auto& [id, failures] : failed_checks(fleet, group)) judge_check(failures, fleet, group, verdict);
  }
}

}  // namespace hwlimits
