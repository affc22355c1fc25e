// Finds the nodes that fall behind their group.
#include <fmt/format.h>

#include "judge/facts.hpp"
#include "judge/fleet/fleet_rules.hpp"
#include "judge/fleet/slow_figures.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

void judge_benchmarks(const Fleet& fleet, const Group& group, FleetVerdict& verdict) {
  std::map<std::string, std::map<std::string, const BenchmarkRun*>> best_runs;
  for (const auto& node : group.nodes) {
    for (const auto& result : fleet.nodes.at(node)) {
      for (const auto& run : result.benchmarks) {
        const BenchmarkRun*& best = best_runs[subject_of(run)][node];
        if (best == nullptr || run.status < best->status) best = &run;
      }
    }
  }
  for (const auto& [subject, runs] : best_runs) {
    const std::size_t ran =
        std::count_if(runs.begin(), runs.end(), [](const auto& run) { return run.second->status == Status::ok; });
    const bool usually_runs = 2 * ran > group.nodes.size();
    for (const auto& [node, run] : runs) {
      if (run->status == Status::failed && usually_runs) {
        verdict.bad_nodes[node].failed.push_back(*run);
      } else if (run->status == Status::failed || (run->status == Status::skipped && usually_runs)) {
        verdict.doubt(fmt::format("{} {}: {}", subject, run->status == Status::failed ? "failed" : "was skipped",
                                  run->reason),
                      node);
      }
      if (run->status == Status::failed && fleet.nodes.at(node).size() == 1)
        verdict.nodes_to_repeat[node].insert(run->id);
    }
    for (const auto& node : group.nodes) {
      // A node that has lost a card is at fault already.
      const bool is_known = verdict.bad_nodes.contains(node) || !fleet.result_of(node).complete;
      if (usually_runs && !runs.contains(node) && !is_known) verdict.doubt(subject + " was not run", node);
    }
  }
}

/// Doubts the nodes of a column that is too short, unless they are also in the usual one.
void doubt_odd_setups(const std::map<Fields, FigureColumn>& columns, FleetVerdict& verdict) {
  const auto usual = std::max_element(columns.begin(), columns.end(), [](const auto& a, const auto& b) {
    return a.second.nodes.size() < b.second.nodes.size();
  });
  for (const auto& [setup, column] : columns) {
    if (column.nodes.size() >= min_peers || setup == usual->first) continue;
    const std::string reason =
        "some figures have no like to be judged against: " + join(differences(setup, usual->first), ", ");
    for (const auto& own : column.nodes) {
      const auto is_it = [&](const NodeReadings& other) { return other.node == own.node; };
      if (std::none_of(usual->second.nodes.begin(), usual->second.nodes.end(), is_it))
        verdict.doubt(reason, *own.node);
    }
  }
}

/// A result need not list its benchmarks, so the figures themselves are counted too.
void doubt_thin_results(const Fleet& fleet, const Group& group, FleetVerdict& verdict) {
  std::vector<std::size_t> counts;
  for (const auto& node : group.nodes) counts.push_back(fleet.result_of(node).metrics.size());
  std::sort(counts.begin(), counts.end());
  for (const auto& node : group.nodes) {
    const Result& result = fleet.result_of(node);
    const bool is_known = !result.complete || result.metrics.empty() || verdict.bad_nodes.contains(node);
    if (!is_known && 2 * result.metrics.size() < counts[counts.size() / 2])
      verdict.doubt("it has under half of the figures that its peers have", node);
  }
}

void judge_figures(const Fleet& fleet, std::size_t index, std::size_t comparisons, FleetVerdict& verdict) {
  const Group& group = verdict.groups[index];
  FigureTable table = figure_table(fleet, group.nodes);
  if (table.empty()) append(verdict.doubts["no figure to judge"], group.nodes);
  SlowFigures slow_figures(fleet, group, verdict);
  for (auto& [key, columns] : table) {
    doubt_odd_setups(columns, verdict);
    const MetricSpec& spec = fleet.vocabulary.spec_of(key.id);
    for (auto& [setup, column] : columns) {
      if (column.nodes.size() < min_peers) continue;
      column.metric.harmless_below = spec.harmless_below;
      Spread spread{index, column.metric, key.on, {}, {}};
      spread.values.reserve(column.nodes.size());
      std::vector<double> values;
      for (const auto& own : column.nodes) {
        values.push_back(own.readings.best);
        spread.values.emplace_back(own.node, own.readings.best);
      }
      spread.norm = norm_among(values, {column.metric.better, comparisons, spec.least_difference});
      if (!(spread.norm.typical > 0)) continue;
      slow_figures.examine(key.on, column, spread.norm);
      verdict.spreads.push_back(std::move(spread));
    }
  }
  for (auto& figure : slow_figures.settle()) {
    auto& list = figure.is_fault ? verdict.bad_nodes[*figure.node].slow : verdict.suspects[*figure.node].slow;
    list.push_back(std::move(figure.slow));
  }
}

}  // namespace

void judge_nodes(const Fleet& fleet, const std::function<bool(const std::string&)>& needs_peers,
                 FleetVerdict& verdict) {
  std::size_t comparisons = 0;
  for (const auto& [node, results] : fleet.nodes) comparisons += results.front().metrics.size();
  for (std::size_t index = 0; index < verdict.groups.size(); ++index) {
    const Group& group = verdict.groups[index];
    judge_benchmarks(fleet, group, verdict);
    doubt_thin_results(fleet, group, verdict);
    if (group.nodes.size() >= min_peers) {
      judge_figures(fleet, index, comparisons, verdict);
      continue;
    }
    for (const auto& node : group.nodes) {
      if (needs_peers(node))
        verdict.doubt(
            fmt::format("too few nodes of this kind ({}); it takes {} to judge them", group.hardware, min_peers),
            node);
    }
  }
}

}  // namespace hwlimits
