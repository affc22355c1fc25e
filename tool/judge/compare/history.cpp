#include "judge/compare/history.hpp"

#include "analysis/statistics.hpp"
#include "judge/fleet/slow_figures.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Enough for `compare` to see how far runs scatter.
constexpr std::size_t most_earlier_runs = 5;

class ChangeFinder {
 public:
  ChangeFinder(const std::vector<Result>& runs, const Vocabulary& vocabulary)
      : runs_(runs), vocabulary_(vocabulary) {}

  std::vector<FigureChange> changes_of(const Row& row) {
    std::vector<std::size_t> measured;
    for (std::size_t run = 0; run < row.cells.size(); ++run) {
      if (row.cells[run]) measured.push_back(run);
    }
    std::vector<FigureChange> changes;
    std::vector<std::size_t> level{measured.front()};
    for (std::size_t i = 1; i < measured.size(); ++i) {
      auto change = held_against(level, measured[i], row);
      const bool is_last = i + 1 == measured.size();
      const auto next = change && !is_last ? held_against(level, measured[i + 1], row) : std::nullopt;
      if (change && (is_last || (next && next->change == change->change))) {
        change->is_confirmed = !is_last;
        changes.push_back(*change);
        level.clear();
      } else if (change) {
        // One odd run is no change, and no part of the level either.
        continue;
      }
      level.push_back(measured[i]);
      if (level.size() > most_earlier_runs) level.erase(level.begin());
    }
    return changes;
  }

 private:
  std::optional<FigureChange> held_against(const std::vector<std::size_t>& level, std::size_t run, const Row& row) {
    const auto [entry, is_new] = known_.try_emplace({level, run});
    if (is_new) entry->second = changes_between(level, run);
    const auto found = entry->second.find({row.on, row.spec.id});
    return found == entry->second.end() ? std::nullopt : std::optional(found->second);
  }

  using Changes = std::map<FigureKey, FigureChange>;

  Changes changes_between(const std::vector<std::size_t>& level, std::size_t run) const {
    Machine earlier{"earlier", {}};
    for (const std::size_t index : level) earlier.runs.push_back(runs_[index]);
    Changes changes;
    for (const Row& row : compare({earlier, {"later", {runs_[run]}}}, vocabulary_).rows) {
      const auto& [then, now] = std::tie(row.cells[0], row.cells[1]);
      if (!then || !now || !now->ratio) continue;
      const Change change = now->ratio->change;
      if (change == Change::better || change == Change::worse || change == Change::not_comparable)
        changes[{row.on, row.spec.id}] = {run, change, then->metric.figure.value, now->metric.figure.value, false};
    }
    return changes;
  }

  const std::vector<Result>& runs_;
  const Vocabulary& vocabulary_;
  std::map<std::pair<std::vector<std::size_t>, std::size_t>, Changes> known_;
};

/// One that differs from its peers in nothing, where there is one.
const std::string& usual_node(const FleetVerdict& verdict) {
  std::set<std::string> odd;
  for (const auto& difference : verdict.differences) odd.insert(difference.nodes.begin(), difference.nodes.end());
  const auto& nodes = verdict.groups.front().nodes;
  const auto usual = std::ranges::find_if(
      nodes, [&](const std::string& node) { return !odd.contains(node) && !verdict.bad_nodes.contains(node); });
  return usual != nodes.end() ? *usual : nodes.front();
}

Figure middle_of(const std::vector<double>& values) {
  Figure figure = median_of(values);
  figure.samples = {};
  return figure;
}

}  // namespace

std::vector<FigureHistory> history_of(const std::vector<Result>& runs, const Vocabulary& vocabulary) {
  std::vector<Machine> each;
  for (const auto& run : runs) each.push_back({run.started, {run}});
  ChangeFinder finder(runs, vocabulary);
  std::vector<FigureHistory> histories;
  for (Row& row : compare(each, vocabulary).rows) {
    // Here each card has a history of its own.
    row.cards = 1;
    row.is_headline = false;
    auto changes = finder.changes_of(row);
    histories.push_back({std::move(row), std::move(changes)});
  }
  return histories;
}

Result typical_of(const Fleet& fleet, const FleetVerdict& verdict) {
  Result typical = best_of(fleet, usual_node(verdict));
  typical.started = verdict.latest;
  typical.findings.clear();
  const FigureTable table = figure_table(fleet, verdict.groups.front().nodes);
  std::erase_if(typical.metrics, [&](const Metric& metric) {
    return !table.contains({metric.on, metric.id}) || fleet.whole.contains(metric.id);
  });
  for (auto& metric : typical.metrics) {
    const auto size = [](const auto& entry) { return entry.second.nodes.size(); };
    std::vector<double> values;
    for (const auto& own : std::ranges::max_element(table.at({metric.on, metric.id}), {}, size)->second.nodes)
      values.push_back(own.readings.best);
    metric.figure = middle_of(values);
  }
  for (const auto& [id, link] : fleet.links) {
    std::vector<double> values;
    for (const auto& one : link.readings) values.push_back(one.second.best);
    typical.metrics.push_back({id, host, middle_of(values), link.spec.unit, link.spec.better, link.spec.label});
  }
  for (const auto& one : fleet.whole) typical.metrics.push_back(one.second);
  return typical;
}

}  // namespace hwlimits
