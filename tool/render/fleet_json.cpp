#include "render/fleet_output.hpp"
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
  return json;
}

Json slow_list(const std::vector<Slowness>& slow) {
  return list_of(slow, [](const Slowness& one) { return json_of(one); });
}

Json node_json(const std::string& name, const NodeFault& fault) {
  return {{"name", name},
          {"slow", slow_list(fault.slow)},
          {"failed", list_of(fault.failed,
                             [](const auto& run) {
                               return Json{{"id", run.id}, {"on", run.on}, {"reason", run.reason}};
                             })},
          {"other_faults", fault.others},
          {"differs", list_of(fault.odd_facts,
                              [](const auto& fact) {
                                return Json{{"fact", fact.subject}, {"value", fact.value}, {"usual", fact.usual}};
                              })},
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
  return {
      {"verdict", name_of(verdict.verdict())},
      {"headline", fleet_headline(fleet, verdict)},
      {"hostlist", format_hostlist(verdict.nodes_at_fault())},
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
      {"links", list_of(verdict.bad_links,
                        [](const LinkFault& link) {
                          return Json{{"nodes", Json::array({link.nodes.first, link.nodes.second})},
                                      {"slow", slow_list(link.slow)},
                                      {"reason", link.reason}};
                        })},
      {"paths", verdict.bad_paths},
      {"missing", verdict.missing},
      {"missing_hostlist", format_hostlist(verdict.missing)},
      {"not_judged", list_of(verdict.doubts,
                             [](const auto& doubt) {
                               return Json{{"reason", doubt.first}, {"hostlist", format_hostlist(doubt.second)}};
                             })},
      {"notes", verdict.notes},
      {"metrics", list_of(verdict.spreads, spread_json)}};
}

}  // namespace hwlimits
