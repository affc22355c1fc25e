// What has become slower since the baseline. Each node is held against its own past, so the differences between
// sound nodes drop out, and a loss that all share shows.
#include "judge/fleet/baseline.hpp"

#include <fmt/format.h>

#include "analysis/statistics.hpp"
#include "judge/equipment.hpp"
#include "judge/facts.hpp"
#include "judge/fleet/fleet_rules.hpp"
#include "judge/fleet/slow_figures.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

bool is_of_like_nodes(const Metric& now, const Metric& then) {
  return std::ranges::all_of(std::array{"nodes", "pairs", "gpus"}, [&](const char* key) {
    const double count = number_in(now.conditions, key).value_or(0);
    return std::abs(count - number_in(then.conditions, key).value_or(0)) <= 0.1 * count;
  });
}

void compare_fabric_figure(const Metric& now, const Figure& then, const Fleet& fleet, FleetVerdict& verdict) {
  if (!(then.value > 0) || now.better == Better::neither) return;
  const Norm norm{then.value, 0, std::max(0.1, fleet.vocabulary.spec_of(now.id).least_difference), now.better};
  if (norm.shortfall(now.figure.at_best(now.better)) > norm.threshold + then.spread())
    verdict.baseline->fleet_wide.push_back(
        {{now.id, now.unit, now.better, now.label}, host, now.benchmark, now.figure.value, norm, 1});
}

/// The typical link is that of the pairs which both have, since other pairs are another mix of near and far ones.
void compare_links(const Baseline& baseline, const Fleet& fleet, FleetVerdict& verdict) {
  std::map<std::string, std::uint32_t> numbers;
  for (const auto& node : fleet.link_nodes) numbers.emplace(node, numbers.size());
  std::vector<std::optional<std::uint32_t>> number_now;
  for (const auto& node : baseline.link_nodes)
    number_now.push_back(numbers.contains(node) ? std::optional(numbers.at(node)) : std::nullopt);
  for (const auto& [id, earlier] : baseline.links) {
    const auto link = fleet.links.find(id);
    std::vector<double> now;
    std::vector<double> then;
    for (const auto& [pair, value] : earlier) {
      const auto from = number_now[pair.first];
      const auto to = number_now[pair.second];
      if (link == fleet.links.end() || !from || !to) continue;
      const auto& readings = link->second.readings;
      auto found = readings.find({*from, *to});
      if (found == readings.end()) found = readings.find({*to, *from});
      if (found == readings.end()) continue;
      now.push_back(found->second.best);
      then.push_back(value);
    }
    if (now.empty()) {
      verdict.doubt(
          fmt::format("{} is not compared with the baseline's, since none of its links was measured now", id));
      continue;
    }
    const MetricSpec& spec = link->second.spec;
    compare_fabric_figure({id, host, {median(now)}, spec.unit, spec.better, spec.label}, {median(then)}, fleet,
                          verdict);
  }
}

void compare_fabric(const Baseline& baseline, const Fleet& fleet, FleetVerdict& verdict) {
  compare_links(baseline, fleet, verdict);
  for (const auto& [id, then] : baseline.whole) {
    const auto now = fleet.whole.find(id);
    if (now == fleet.whole.end()) {
      verdict.doubt(id + " is in the baseline, and was not measured now");
    } else if (!is_of_like_nodes(now->second, then)) {
      verdict.doubt(id + " is not compared with the baseline's, which had another number of nodes");
    } else {
      compare_fabric_figure(now->second, then.figure, fleet, verdict);
    }
  }
}

/// Minor figures come and go with the noise, so only the headline ones are due.
void doubt_absent_figures(const Baseline& baseline, const Fleet& fleet, FleetVerdict& verdict) {
  std::map<std::string, std::vector<std::string>> absent;
  for (const auto& [key, setups] : baseline.figures) {
    if (fleet.vocabulary.spec_of(key.id).headline != Headline::in_specs) continue;
    const auto has_it = [&key = key](const Result& result) { return result.metric(key.id, key.on) != nullptr; };
    for (const auto& setup : setups) {
      for (const auto& [node, value] : setup.second) {
        if (fleet.nodes.contains(node) && std::ranges::none_of(fleet.nodes.at(node), has_it))
          absent[node].push_back(key.id);
      }
    }
  }
  for (auto& [node, ids] : absent) {
    sort_and_dedupe(ids);
    if (!verdict.bad_nodes.contains(node))
      verdict.doubt("the baseline has figures that it now lacks: " + join(ids, ", "), node);
  }
}

class BaselineComparison {
 public:
  BaselineComparison(const Baseline& baseline, const Fleet& fleet, const Group& group, FleetVerdict& verdict)
      : baseline_(baseline),
        fleet_(fleet),
        group_(group),
        verdict_(verdict),
        slow_figures_(fleet, group, verdict) {}

  /// Returns how many figures it could compare.
  std::size_t judge() {
    const FigureTable table = figure_table(fleet_, group_.nodes);
    std::size_t compared = 0;
    for (const auto& [key, columns] : table) {
      for (const auto& [setup, column] : columns)
        compared += compare(key, setup, column, table.size() * group_.nodes.size());
    }
    for (auto& figure : slow_figures_.settle()) {
      Slowness& slow = figure.slow;
      const auto [now, then] = values_.at({*figure.node, {slow.on, slow.metric.id}});
      slow.value = now;
      slow.norm.typical = then;
      (figure.is_fault ? verdict_.bad_nodes[*figure.node].slower : verdict_.suspects[*figure.node].slower)
          .push_back(slow);
    }
    return compared;
  }

 private:
  std::size_t compare(const FigureKey& key, const Fields& setup, const FigureColumn& column,
                      std::size_t comparisons) {
    const auto setups = baseline_.figures.find(key);
    if (setups == baseline_.figures.end()) return 0;
    const auto past = setups->second.find(setup);
    if (past == setups->second.end()) {
      const std::string change = join(differences(setup, setups->second.begin()->first), ", ");
      for (const auto& own : column.nodes)
        verdict_.doubt("some figures were measured in another way than in the baseline: " + change, *own.node);
      return 0;
    }

    const MetricSpec& spec = fleet_.vocabulary.spec_of(key.id);
    FigureColumn changes{column.metric, column.benchmark};
    std::vector<double> ratios;
    std::vector<double> earlier;
    for (NodeReadings own : column.nodes) {
      const auto found = std::lower_bound(past->second.begin(), past->second.end(), std::pair(*own.node, 0.0));
      if (found == past->second.end() || found->first != *own.node || !(found->second > 0)) continue;
      if (own.readings.best < spec.harmless_below) continue;
      for (double* value :
           {&own.readings.best, &own.readings.worst, &own.readings.optimistic, &own.allowing_disturbance})
        *value /= found->second;
      changes.nodes.push_back(own);
      ratios.push_back(own.readings.best);
      earlier.push_back(found->second);
    }
    if (ratios.empty()) return 0;

    const Norm norm = norm_of_changes(ratios, column.metric.better, comparisons, spec.least_difference);
    for (std::size_t i = 0; i < ratios.size(); ++i) {
      if (norm.is_slow(changes.nodes[i].readings))
        values_[{*changes.nodes[i].node, key}] = {ratios[i] * earlier[i], earlier[i]};
    }
    slow_figures_.examine(key.on, changes, norm);
    if (is_fleet_wide(changes, norm, spec.least_difference)) {
      const double then = median(earlier);
      verdict_.baseline->fleet_wide.push_back({column.metric,
                                               key.on,
                                               column.benchmark,
                                               median(ratios) * then,
                                               {then, norm.spread, spec.least_difference, norm.better},
                                               ratios.size()});
    }
    return ratios.size();
  }

  /// A loss that all share is not each node's own, and that others have gained is no loss.
  static Norm norm_of_changes(const std::vector<double>& ratios, Better better, std::size_t comparisons,
                              double least) {
    if (ratios.size() < min_peers) return {1, 0, 2 * least, better};
    Norm norm = norm_among(ratios, {better, comparisons, least});
    if (!(norm.typical > 0) || norm.shortfall(1) > 0) norm.typical = 1;
    return norm;
  }

  static bool is_fleet_wide(const FigureColumn& changes, const Norm& norm, double least) {
    if (changes.nodes.size() < min_peers) return false;
    const Norm unchanged{.typical = 1, .better = norm.better};
    std::vector<double> shortfalls;
    std::vector<double> least_shortfalls;
    for (const auto& own : changes.nodes) {
      shortfalls.push_back(unchanged.shortfall(own.readings.best));
      least_shortfalls.push_back(unchanged.shortfall(own.allowing_disturbance));
    }
    // The median of a few noisy changes is itself noisy.
    const double error = 1.25 * norm.spread / std::sqrt(static_cast<double>(shortfalls.size()));
    const double floor = least * (1 + static_cast<double>(min_peers) / static_cast<double>(shortfalls.size()));
    return median(shortfalls) > std::max(floor, 5 * error) && median(least_shortfalls) > 0;
  }

  const Baseline& baseline_;
  const Fleet& fleet_;
  const Group& group_;
  FleetVerdict& verdict_;
  SlowFigures slow_figures_;
  /// Of each slow figure, now and then.
  std::map<std::pair<std::string, FigureKey>, std::pair<double, double>> values_;
};

void compare_machines(const Baseline& baseline, const Fleet& fleet, FleetVerdict& verdict) {
  FactDifferences changes;
  std::vector<std::string> added;
  for (const auto& [node, results] : fleet.nodes) {
    const auto then = baseline.machines.find(node);
    if (then == baseline.machines.end()) {
      added.push_back(node);
      continue;
    }
    ++verdict.baseline->nodes;
    const Result& now = results.front();
    if (!was_shared(now) && now.fact("slurm.partial") == nullptr) {
      for (const auto& loss : lost_parts(now, then->second, "the baseline has"))
        verdict.blame(node, {loss.id, loss.text, NamedFault::Kind::part});
    }
    std::vector<std::pair<const Fact*, const Fact*>> changed;
    for (const auto& fact : now.facts) {
      const Fact* earlier = then->second.fact(fact.id, fact.on);
      if (earlier != nullptr && is_lasting_fact(fact) && !same_value(fact, *earlier))
        changed.emplace_back(&fact, earlier);
    }
    changes.add(now, changed);
  }
  verdict.baseline->facts = changes.list();

  for (const auto& node : baseline.machines) {
    if (!fleet.nodes.contains(node.first)) verdict.missing.push_back(node.first);
  }
  sort_and_dedupe(verdict.missing);
  if (!added.empty()) verdict.notes.push_back("Not in the baseline: " + format_hostlist(added) + ".");
}

}  // namespace

Baseline baseline_of(Fleet fleet) {
  Baseline baseline;
  baseline.whole = fleet.whole;
  baseline.link_nodes = fleet.link_nodes;
  baseline.damaged = fleet.damaged;
  for (const auto& [id, link] : fleet.links) {
    for (const auto& [pair, readings] : link.readings) baseline.links[id].emplace_back(pair, readings.best);
  }
  std::vector<std::string> nodes;
  for (const auto& node : fleet.nodes) nodes.push_back(node.first);
  for (const auto& [key, columns] : figure_table(fleet, nodes)) {
    for (const auto& [setup, column] : columns) {
      auto& figures = baseline.figures[key][setup];
      for (const auto& own : column.nodes) figures.emplace_back(*own.node, own.readings.best);
    }
  }
  std::vector<std::string> dates;
  for (auto& [node, results] : fleet.nodes) {
    dates.push_back(results.front().started);
    auto& facts = baseline.machines[node].facts = std::move(results.front().facts);
    // The addresses name what has been lost.
    std::erase_if(facts, [](const Fact& fact) { return !is_lasting_fact(fact) && fact.id != "gpu.pci_address"; });
  }
  std::sort(dates.begin(), dates.end());
  if (!dates.empty()) baseline.date = dates[dates.size() / 2];
  return baseline;
}

void judge_against(const Baseline& baseline, const Fleet& fleet, FleetVerdict& verdict) {
  verdict.baseline.emplace().date = baseline.date;
  for (const auto& message : baseline.damaged) verdict.doubt("damaged file in the baseline: " + message);
  if (const auto latest = day_of(verdict.latest); latest && day_of(baseline.date) > *latest)
    verdict.doubt(fmt::format("the baseline, of {}, is newer than these results; swap the two folders",
                              baseline.date.substr(0, 10)));
  compare_machines(baseline, fleet, verdict);
  std::size_t compared = 0;
  for (const auto& group : verdict.groups) compared += BaselineComparison(baseline, fleet, group, verdict).judge();
  if (compared == 0) verdict.doubt("the baseline has no figure of these nodes");
  doubt_absent_figures(baseline, fleet, verdict);
  compare_fabric(baseline, fleet, verdict);
}

}  // namespace hwlimits
