#include "judge/fleet/slow_figures.hpp"

#include "analysis/noise.hpp"
#include "judge/facts.hpp"

namespace hwlimits {
namespace {

/// A tail or a cache's edge moves too much between runs, and so does what a hypervisor's placement decides.
bool is_steady(const Metric& metric, const MetricSpec& spec, bool is_virtual) {
  const std::string& statistic = metric.figure.statistic;
  if (statistic == "estimate" || statistic == "p99" || (is_virtual && spec.scatter == Scatter::placement))
    return false;
  return metric.better != Better::neither && metric.figure.value >= 0;
}

void enter_figures(const std::vector<Metric>& metrics, const Result& result, const std::string& node,
                   const Vocabulary& vocabulary, std::size_t peers, FigureTable& table) {
  const bool is_virtual = result.is_virtual();
  for (const auto& metric : metrics) {
    const MetricSpec& spec = vocabulary.spec_of(metric.id);
    if (!is_steady(metric, spec, is_virtual) || is_host_pair(metric.on)) continue;
    FigureColumn& column = table[{metric.on, metric.id}][setup_of(metric, spec, result)];
    if (column.nodes.empty())
      column = {{metric.id, metric.unit, metric.better, metric.label.empty() ? spec.label : metric.label},
                metric.benchmark};
    column.nodes.reserve(peers);
    if (column.nodes.empty() || column.nodes.back().node != &node) column.nodes.push_back({&node});
    NodeReadings& own = column.nodes.back();
    const Better better = column.metric.better;

    Readings allowing = own.readings;
    allowing.optimistic = own.allowing_disturbance;
    allowing.add(allowing_for_disturbance(metric, spec, result), better);
    own.allowing_disturbance = allowing.optimistic;
    const double measurements = std::clamp(number_in(metric.conditions, "best_of").value_or(1), 1.0, 100.0);
    own.readings.add(metric.figure, better, static_cast<std::size_t>(measurements));
    own.is_lower_bound = own.is_lower_bound || metric.conditions.contains("lower_bound");
  }
}

}  // namespace

FigureTable figure_table(const Fleet& fleet, const std::vector<std::string>& nodes) {
  FigureTable table;
  for (const auto& name : nodes) {
    const auto& [node, results] = *fleet.nodes.find(name);
    for (const auto& result : results)
      enter_figures(result.metrics, result, node, fleet.vocabulary, nodes.size(), table);
    if (const auto extras = fleet.extras.find(node); extras != fleet.extras.end())
      enter_figures(extras->second.metrics, results.front(), node, fleet.vocabulary, nodes.size(), table);
  }
  return table;
}

}  // namespace hwlimits
