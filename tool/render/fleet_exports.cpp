// A fleet for monitoring and for spreadsheets.
#include <algorithm>
#include <deque>
#include <set>

#include "render/exports.hpp"
#include "render/fleet_faults.hpp"
#include "render/outputs.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// A row has its node's verdict, unless its figure is slower all over the fleet, which is no one node's fault.
void write_row(std::ostream& out, const std::string& node, const Metric& metric, Verdict of_node,
               const FleetVerdict& verdict) {
  const auto is_this = [&](const Slowness& slow) {
    return slow.metric.id == metric.id && (slow.on == metric.on || metric.on.is_pair());
  };
  const bool has_slowed = verdict.baseline && std::ranges::any_of(verdict.baseline->fleet_wide, is_this);
  CsvRecord record = metric_record(node, metric);
  record.emplace_back(name_of(has_slowed ? Verdict::fail : of_node));
  write_csv(out, record);
}

void write_link_rows(std::ostream& out, const Fleet& fleet, const std::map<std::string, Verdict>& verdicts,
                     const FleetVerdict& verdict) {
  std::set<NodePair> bad;
  for (const auto& link : verdict.bad_links) bad.insert(unordered(link.nodes));
  std::vector<std::string> names = fleet.link_nodes;
  std::sort(names.begin(), names.end());
  std::vector<std::uint32_t> ranks;
  for (const auto& node : fleet.link_nodes)
    ranks.push_back(std::lower_bound(names.begin(), names.end(), node) - names.begin());
  for (const auto& [id, link] : fleet.links) {
    std::vector<std::pair<NumberPair, double>> rows;
    for (const auto& [pair, readings] : link.readings)
      rows.push_back({{ranks[pair.first], ranks[pair.second]}, readings.best});
    std::sort(rows.begin(), rows.end());
    for (const auto& [pair, value] : rows) {
      const std::string& from = names[pair.first];
      const Metric metric{id,
                          Place::pair(Place::node(from), Place::node(names[pair.second])),
                          {value},
                          link.spec.unit,
                          link.spec.better};
      const Verdict of_node = verdicts.contains(from) ? verdicts.at(from) : Verdict::not_measured;
      write_row(out, from, metric, bad.contains(unordered({from, names[pair.second]})) ? Verdict::fail : of_node,
                verdict);
    }
  }
}

void write_reason_families(std::ostream& out, const FleetVerdict& verdict) {
  GaugeFamily nodes(out, "hwlimits_fleet_node_fault", "Each fault of a node, with its reason; always 1");
  for (const auto& [node, fault] : verdict.bad_nodes) {
    for (const auto& [named, loss] : fault_lines(fault))
      nodes.add({{"node", node}, {"on", named.on.text()}, {"id", named.id}, {"reason", named.text}}, 1);
  }
  GaugeFamily links(out, "hwlimits_fleet_link_fault", "Each link at fault, with its reason; always 1");
  for (const auto& link : verdict.bad_links) {
    const std::string reason = link.slow.empty() ? link.reason : slow_text(link.slow.front(), against_peers, "");
    links.add({{"node", link.nodes.first}, {"partner", link.nodes.second}, {"reason", reason}}, 1);
  }
  std::set reasons(verdict.bad_paths.begin(), verdict.bad_paths.end());
  for (const auto& slow : verdict.baseline ? verdict.baseline->fleet_wide : std::vector<Slowness>())
    reasons.insert("Slower all over the fleet: " + slow_text(slow, against_past, ""));
  GaugeFamily shared(out, "hwlimits_fleet_shared_fault", "Each fault that is no one node's or link's; always 1");
  for (const auto& reason : reasons) shared.add({{"reason", reason}}, 1);
}

void write_fabric_families(std::ostream& out, const Fleet& fleet, const FleetVerdict& verdict) {
  GaugeFamily links(out, "hwlimits_fleet_link_at_fault", "Each link that is slow or broken; always 1");
  for (const auto& link : verdict.bad_links)
    links.add({{"node", link.nodes.first}, {"partner", link.nodes.second}}, 1);
  const auto write_tiers = [&](const char* name, const char* help, std::optional<double> Tier::*figure) {
    GaugeFamily family(out, name, help);
    for (std::size_t index = 0; index < verdict.fabric.tiers.size(); ++index) {
      if (const auto value = verdict.fabric.tiers[index].*figure)
        family.add({{"tier", std::to_string(index)}}, *value);
    }
  };
  write_tiers("hwlimits_fleet_link_latency_seconds", "Of a typical link; tier 0 is within a switch",
              &Tier::latency);
  write_tiers("hwlimits_fleet_link_bandwidth_bytes_per_second", "Of a typical link; tier 0 is within a switch",
              &Tier::bandwidth);
  GaugeFamily whole(out, "hwlimits_fleet_fabric_figure", "A figure of all nodes at once, in the base unit given");
  for (const auto& [id, metric] : fleet.whole) whole.add({{"id", id}, {"unit", metric.unit}}, metric.figure.value);
}

}  // namespace

void write_fleet_csv(std::ostream& out, const Fleet& fleet, const FleetVerdict& verdict) {
  const auto verdicts = node_verdicts(fleet, verdict);
  out << "node," << metric_columns << ",verdict\n";
  for (const auto& node : fleet.nodes) {
    for (const auto& metric : best_of(fleet, node.first).metrics)
      write_row(out, node.first, metric, verdicts.at(node.first), verdict);
  }
  write_link_rows(out, fleet, verdicts, verdict);
  for (const auto& [id, metric] : fleet.whole)
    write_row(out, fabric_result_name, metric, verdict.verdict(), verdict);
}

void write_fleet_prometheus(std::ostream& out, const Fleet& fleet, const FleetVerdict& verdict) {
  const auto write_total = [&](const char* name, const char* help, std::size_t count) {
    GaugeFamily(out, name, help).add({}, static_cast<double>(count));
  };
  write_total("hwlimits_fleet_pass", "1 if there is no fault, and everything was judged",
              verdict.verdict() == Verdict::pass ? 1 : 0);
  write_total("hwlimits_fleet_bad_nodes", "Nodes at fault", verdict.bad_nodes.size());
  write_total("hwlimits_fleet_bad_links", "Links at fault", verdict.bad_links.size());
  write_total("hwlimits_fleet_bad_paths", "Faults of the fabric that no one node or link explains",
              verdict.bad_paths.size());
  if (verdict.baseline)
    write_total("hwlimits_fleet_slowdowns", "Figures that are slower than the baseline's all over the fleet",
                verdict.baseline->fleet_wide.size());

  const auto verdicts = node_verdicts(fleet, verdict);
  const auto write_nodes = [&](const char* name, const char* help, Verdict wanted) {
    GaugeFamily family(out, name, help);
    for (const auto& [node, own] : verdicts) family.add({{"node", node}}, own == wanted ? 1 : 0);
  };
  write_nodes("hwlimits_fleet_node_at_fault", "1 if the node is on the hostlist", Verdict::fail);
  write_nodes("hwlimits_fleet_node_in_doubt", "1 if the node is a suspect, or was not judged in full",
              Verdict::inconclusive);
  write_nodes("hwlimits_fleet_node_missing", "1 if the node has no result", Verdict::not_measured);
  write_reason_families(out, verdict);
  write_fabric_families(out, fleet, verdict);

  std::deque<Result> merged;
  std::vector<ExaminedMachine> machines;
  MoreMetrics more;
  for (const auto& [node, own] : fleet.nodes) {
    const Result* result = own.size() == 1 ? &own.front() : &merged.emplace_back(best_of(fleet, node));
    if (own.size() == 1) more[result] = latest_extras(fleet, node);
    Health health = health_of(*result);
    // Only the failed checks are written, and all of a large fleet's would fill the memory.
    std::erase_if(health.checks, [](const Assessment& check) { return check.verdict != Verdict::fail; });
    health.checks.shrink_to_fit();
    machines.push_back({*result, std::move(health)});
  }
  write_prometheus(out, machines, more);
}

}  // namespace hwlimits
