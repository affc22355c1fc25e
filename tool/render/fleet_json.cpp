#include "render/outputs.hpp"
#include "result/json.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

Json name_and_unit(const MetricSpec& metric) {
  return {{"id", metric.id}, {"label", metric.label}, {"unit", metric.unit}, {"better", name_of(metric.better)}};
}

Json json_of(const Slowness& slow) {
  Json json = name_and_unit(slow.metric);
  json.update({{"on", slow.on},
               {"value", slow.value},
               {"typical", slow.norm.typical},
               {"shortfall", slow.norm.shortfall(slow.value)},
               {"threshold", slow.norm.threshold},
               {"measurements", slow.measurements}});
  if (!slow.pci_address.empty()) json["pci_address"] = slow.pci_address;
  return json;
}

Json slow_list(const std::vector<Slowness>& slow) {
  return list_of(slow, [](const Slowness& one) { return json_of(one); });
}

Json odd_fact_json(const OddFact& fact) {
  return {{"fact", fact.subject}, {"value", fact.value}, {"usual", fact.usual}};
}

Json fact_difference_json(const FactDifference& difference) {
  Json json = odd_fact_json(difference.fact);
  json["hostlist"] = format_hostlist(difference.nodes);
  return json;
}

Json link_fault_json(const LinkFault& link) {
  return {{"nodes", Json::array({link.nodes.first, link.nodes.second})},
          {"slow", slow_list(link.slow)},
          {"reason", link.reason}};
}

Json fabric_json(const Fleet& fleet, const FabricShape& fabric) {
  const auto tier_json = [](const Tier& tier) {
    Json json{{"links", tier.links}};
    if (tier.latency) json["latency"] = *tier.latency;
    if (tier.bandwidth) json["bandwidth"] = *tier.bandwidth;
    return json;
  };
  const auto figure_json = [](const auto& entry) {
    return Json{{"id", entry.first}, {"value", entry.second.figure.value}, {"unit", entry.second.unit}};
  };
  return {{"description", fabric.text},
          {"source", fabric.source},
          {"switches", list_of(fabric.switches, format_hostlist)},
          {"tiers", list_of(fabric.tiers, tier_json)},
          {"metrics", list_of(fleet.whole, figure_json)}};
}

Json baseline_json(const BaselineChanges& changes) {
  return {{"started", changes.date},
          {"compared_nodes", changes.nodes},
          {"slower", slow_list(changes.fleet_wide)},
          {"changed", list_of(changes.facts, fact_difference_json)}};
}

Json contract_line_json(const ContractLine& one) {
  Json nodes = Json::object();
  for (const auto& [verdict, count] : one.nodes) nodes[name_of(verdict)] = count;
  return {{"id", one.line.term.spec.id}, {"table", one.line.required ? "require" : "recommend"},
          {"required", one.line.text()}, {"verdict", name_of(one.verdict)},
          {"worst", one.evidence},       {"nodes", nodes}};
}

Json node_json(const std::string& name, const NodeFault& fault) {
  return {{"name", name},
          {"slow", slow_list(fault.slow)},
          {"slower", slow_list(fault.slower)},
          {"failed", list_of(fault.failed,
                             [](const auto& run) {
                               return Json{{"id", run.id}, {"on", run.on}, {"reason", run.reason}};
                             })},
          {"other_faults", list_of(fault.others, [](const NamedFault& other) { return other.text; })},
          {"differs", list_of(fault.odd_facts, odd_fact_json)},
          {"warnings", fault.warnings}};
}

}  // namespace

Json fleet_json(const Fleet& fleet, const FleetVerdict& verdict) {
  const auto spread_json = [&](const Spread& spread) {
    Json json = name_and_unit(spread.metric);
    json.update({{"on", spread.on},
                 {"group", spread.group},
                 {"typical", spread.norm.typical},
                 {"spread", spread.norm.spread},
                 {"threshold", spread.norm.threshold}});
    return json;
  };
  const auto suspect_json = [&](const std::string& name) {
    const NodeSuspect& suspect = verdict.suspects.at(name);
    return Json{{"name", name}, {"slow", slow_list(suspect.slow)}, {"slower", slow_list(suspect.slower)}};
  };
  Json json{
      {"verdict", name_of(verdict.verdict())},
      {"headline", fleet_headline(fleet, verdict)},
      {"hostlist", format_hostlist(verdict.nodes_at_fault())},
      {"started", verdict.earliest},
      {"measured_nodes", fleet.nodes.size()},
      {"measured_links", verdict.measured_links},
      {"groups", list_of(verdict.groups,
                         [](const Group& group) {
                           return Json{{"hardware", group.hardware},
                                       {"count", group.nodes.size()},
                                       {"hostlist", format_hostlist(group.nodes)}};
                         })},
      {"nodes", list_of(verdict.nodes_at_fault(),
                        [&](const auto& name) { return node_json(name, verdict.bad_nodes.at(name)); })},
      {"links", list_of(verdict.bad_links, link_fault_json)},
      {"paths", verdict.bad_paths},
      {"suspects", list_of(verdict.suspect_nodes(), suspect_json)},
      {"suspect_hostlist", format_hostlist(verdict.suspect_nodes())},
      {"suspect_links", list_of(verdict.suspect_links, link_fault_json)},
      {"differences", list_of(verdict.differences, fact_difference_json)},
      {"fabric", fabric_json(fleet, verdict.fabric)},
      {"missing", verdict.missing},
      {"missing_hostlist", format_hostlist(verdict.missing)},
      {"not_judged", list_of(verdict.doubts,
                             [](const auto& doubt) {
                               return Json{{"reason", doubt.first}, {"hostlist", format_hostlist(doubt.second)}};
                             })},
      {"notes", verdict.notes},
      {"metrics", list_of(verdict.spreads, spread_json)}};
  if (verdict.baseline) json["baseline"] = baseline_json(*verdict.baseline);
  if (verdict.contract) json["spec"] = list_of(verdict.contract->lines, contract_line_json);
  return json;
}

}  // namespace hwlimits
