// Groups like nodes and finds those that fall behind their group.
#include <fmt/format.h>

#include "analysis/noise.hpp"
#include "judge/facts.hpp"
#include "judge/fleet/fleet.hpp"
#include "judge/meaning.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// What a buyer orders. Memory size, link width and settings are left out: a difference in them is what to find.
std::string hardware_of(const Result& result) {
  std::vector<std::string> parts{result.fact_text("cpu.model").empty() ? "unknown CPU"
                                                                       : result.fact_text("cpu.model")};
  if (const auto cores = result.fact_number("cpu.cores"))
    parts.push_back(counted(static_cast<std::size_t>(*cores), "core"));
  std::map<std::string, int> cards;
  for (const auto& place : result.devices()) ++cards[result.fact_text("gpu.name", place)];
  for (const auto& [name, count] : cards) parts.push_back(fmt::format("{} × {}", count, name));
  return join(parts, ", ");
}

/// A tail or a cache's edge moves too much between runs to drain a node on.
bool is_judged(const Metric& metric) {
  const std::string& statistic = metric.figure.statistic;
  return metric.better != Better::neither && statistic != "estimate" && statistic != "p99" &&
         metric.figure.value >= 0;
}

/// Why a slow figure need not be the node's own fault; empty when it must.
std::string excuse_of(const std::vector<Result>& results, const Readings& allowing_disturbance, const Norm& norm) {
  const auto is_partial = [](const Result& result) { return has_finding(result, "slurm.partial_allocation"); };
  if (std::all_of(results.begin(), results.end(), is_partial))
    return "slow, but the job had only a part of the node";
  if (!norm.is_slow(allowing_disturbance))
    return "slow, but disturbed while it was measured; measure it again when it is idle";
  return {};
}

struct Column {
  const Metric* example = nullptr;
  std::map<std::string, Readings> by_node;
  std::map<std::string, Readings> allowing_disturbance;
  /// The nodes whose figure is only a lower bound.
  std::set<std::string> lower_bounds;

  /// Where most figures are such, they are alike, and a slow one is slow.
  bool is_odd_lower_bound(const std::string& node) const {
    return lower_bounds.contains(node) && 2 * lower_bounds.size() <= by_node.size();
  }
};

class GroupJudge {
 public:
  GroupJudge(const Fleet& fleet, std::size_t index, FleetVerdict& verdict)
      : fleet_(fleet), index_(index), group_(verdict.groups[index]), verdict_(verdict) {}

  void judge_figures(std::size_t comparisons) {
    std::map<std::pair<std::string, std::string>, std::map<Fields, Column>> table;
    for (const auto& node : group_.nodes) {
      for (const auto& result : fleet_.nodes.at(node)) {
        for (const auto& metric : result.metrics) {
          if (!is_judged(metric)) continue;
          const MetricSpec& spec = fleet_.vocabulary.spec_of(metric.id);
          Column& column = table[{metric.on, metric.id}][setup_of(metric, spec, result)];
          if (metric.conditions.contains("lower_bound")) column.lower_bounds.insert(node);
          if (column.example == nullptr) column.example = &metric;
          column.by_node[node].add(metric.figure, column.example->better);
          column.allowing_disturbance[node].add(allowing_for_disturbance(metric, spec, result),
                                                column.example->better);
        }
      }
    }
    if (table.empty()) append(verdict_.doubts["no figure to judge"], group_.nodes);
    for (const auto& [key, columns] : table) {
      const auto usual = std::max_element(columns.begin(), columns.end(), [](const auto& a, const auto& b) {
        return a.second.by_node.size() < b.second.by_node.size();
      });
      for (const auto& [meaning, column] : columns) {
        if (column.by_node.size() >= min_peers) {
          judge_column(column, comparisons);
        } else if (meaning != usual->first) {
          const std::string reason =
              "some figures have no like to be judged against: " + join(differences(meaning, usual->first), ", ");
          for (const auto& node : column.by_node) {
            if (!usual->second.by_node.contains(node.first)) verdict_.doubt(reason, node.first);
          }
        }
      }
    }
  }

  void judge_benchmarks() {
    std::map<std::string, std::map<std::string, const BenchmarkRun*>> best_runs;
    for (const auto& node : group_.nodes) {
      for (const auto& result : fleet_.nodes.at(node)) {
        for (const auto& run : result.benchmarks) {
          const BenchmarkRun*& best = best_runs[subject_of(run)][node];
          if (best == nullptr || run.status < best->status) best = &run;
        }
      }
    }
    for (const auto& [subject, runs] : best_runs) {
      const std::size_t ran =
          std::count_if(runs.begin(), runs.end(), [](const auto& run) { return run.second->status == Status::ok; });
      const bool usually_runs = 2 * ran > group_.nodes.size();
      for (const auto& [node, run] : runs) {
        if (run->status == Status::failed && usually_runs) {
          verdict_.bad_nodes[node].failed.push_back(*run);
        } else if (run->status == Status::failed || (run->status == Status::skipped && usually_runs)) {
          verdict_.doubt(fmt::format("{} {}: {}", subject, run->status == Status::failed ? "failed" : "was skipped",
                                     run->reason),
                         node);
        }
        if (run->status == Status::failed && fleet_.nodes.at(node).size() == 1)
          verdict_.nodes_to_repeat[node].insert(run->id);
      }
      for (const auto& node : group_.nodes) {
        if (usually_runs && !runs.contains(node) && fleet_.nodes.at(node).front().complete)
          verdict_.doubt(subject + " was not run", node);
      }
    }
  }

 private:
  void judge_column(const Column& column, std::size_t comparisons) {
    const Metric& metric = *column.example;
    Spread spread{index_, {metric.id, metric.unit, metric.better, metric.label}, metric.on, {}, {}};
    std::vector<double> values;
    for (const auto& [node, readings] : column.by_node) {
      values.push_back(readings.best);
      spread.values.emplace_back(node, readings.best);
    }
    const MetricSpec& spec = fleet_.vocabulary.spec_of(metric.id);
    spread.norm = norm_of(values, metric.better, comparisons, spec.least_difference);
    if (!(spread.norm.typical > 0)) return;
    for (const auto& [node, readings] : column.by_node) {
      if (!spread.norm.is_slow(readings) || readings.best < spec.harmless_below) continue;
      if (readings.count == 1) verdict_.nodes_to_repeat[node].insert(metric.benchmark);
      const std::string excuse =
          excuse_of(fleet_.nodes.at(node), column.allowing_disturbance.at(node), spread.norm);
      if (!excuse.empty()) {
        verdict_.doubt(excuse, node);
      } else if (column.is_odd_lower_bound(node)) {
        verdict_.doubt(fmt::format("slow, but its {} is only a lower bound", metric.id), node);
      } else {
        verdict_.bad_nodes[node].slow.push_back(
            {spread.metric, metric.on, metric.benchmark, readings.best, spread.norm, readings.count});
      }
    }
    verdict_.spreads.push_back(std::move(spread));
  }

  const Fleet& fleet_;
  std::size_t index_;
  const Group& group_;
  FleetVerdict& verdict_;
};

}  // namespace

void judge_nodes(const Fleet& fleet, bool needs_peers, FleetVerdict& verdict) {
  std::map<std::string, std::vector<std::string>> by_hardware;
  std::vector<std::string> partial;
  std::size_t comparisons = 0;
  for (const auto& [node, results] : fleet.nodes) {
    const Result& result = results.front();
    by_hardware[hardware_of(result)].push_back(node);
    comparisons += std::count_if(result.metrics.begin(), result.metrics.end(), is_judged);
    if (!result.complete) verdict.doubt("its run was stopped before the end", node);
    if (has_finding(result, "slurm.partial_allocation")) partial.push_back(node);
  }
  if (!partial.empty())
    verdict.notes.push_back(fmt::format(
        "Partial allocation: the job did not have all of {}, so their figures are not the whole nodes'.",
        format_hostlist(partial)));
  for (auto& [hardware, nodes] : by_hardware) verdict.groups.push_back({hardware, std::move(nodes)});
  std::stable_sort(verdict.groups.begin(), verdict.groups.end(),
                   [](const Group& a, const Group& b) { return a.nodes.size() > b.nodes.size(); });

  for (std::size_t index = 0; index < verdict.groups.size(); ++index) {
    const Group& group = verdict.groups[index];
    GroupJudge judge(fleet, index, verdict);
    judge.judge_benchmarks();
    if (group.nodes.size() >= min_peers) {
      judge.judge_figures(comparisons);
    } else if (needs_peers) {
      append(verdict.doubts[fmt::format("too few nodes of this kind ({}); it takes {} to judge them",
                                        group.hardware, min_peers)],
             group.nodes);
    }
  }
  for (auto& node : verdict.bad_nodes) {
    std::stable_sort(node.second.slow.begin(), node.second.slow.end(), [](const Slowness& a, const Slowness& b) {
      return a.norm.shortfall(a.value) > b.norm.shortfall(b.value);
    });
  }
  for (auto& doubt : verdict.doubts) sort_and_dedupe(doubt.second);
}

}  // namespace hwlimits
