// Figures against their dates, with when each changed and what else changed then.
#include "judge/compare/history.hpp"
#include "judge/facts.hpp"
#include "render/figure_text.hpp"
#include "report/pages.hpp"
#include "result/start_time.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr std::size_t most_history_charts = 24;

std::string day_text(const Result& run) { return run.started.substr(0, 10); }

std::string change_text(const FigureChange& change) {
  if (change.change == Change::not_comparable) return "measured otherwise";
  return fmt::format("{:+.0f}%, {}", 100 * (change.after / change.before - 1), name_of(change.change));
}

/// Such as a new kernel, which is the first thing to suspect.
std::string facts_changed_at(std::size_t run, const Machine& machine) {
  std::vector<std::string> facts;
  for (const auto& fact : facts_that_differ({{"", {machine.runs[run - 1]}}, {"", {machine.runs[run]}}})) {
    const auto shown = [](const std::string& value) { return value.empty() ? "none" : value; };
    facts.push_back(
        fmt::format("{} went from {} to {}", fact.subject, shown(fact.values[0]), shown(fact.values[1])));
  }
  return facts.empty() ? "" : "At the same time, " + first_few(facts, 4) + ".";
}

void add_changes(Document& document, const Machine& machine, const std::vector<FigureHistory>& histories) {
  List days;
  for (std::size_t run = 1; run < machine.runs.size(); ++run) {
    Item day{.name = day_text(machine.runs[run])};
    for (const auto& [row, changes] : histories) {
      const auto change = std::ranges::find(changes, run, &FigureChange::run);
      if (change == changes.end()) continue;
      const std::string shown_unit = display_unit(row.spec);
      day.lines.push_back(fmt::format("{} ({}): from {} to {}, {}{}", row.title(), row.spec.id,
                                      format_quantity(change->before, shown_unit),
                                      format_quantity(change->after, shown_unit), change_text(*change),
                                      change->is_confirmed ? "" : "; no later run confirms it yet"));
      if (change->change == Change::worse) day.tone = Verdict::warn;
    }
    if (day.lines.empty()) continue;
    if (const std::string facts = facts_changed_at(run, machine); !facts.empty()) day.lines.push_back(facts);
    days.push_back(day);
  }
  days.empty() ? document.say("No figure has changed by more than its runs scatter.") : document.add(days);
}

Attachment history_chart(const FigureHistory& history, const Machine& machine) {
  const auto time_of = [&](std::size_t run) { return unix_time_of(machine.runs[run].started).value_or(0); };
  const Row& row = history.row;
  Json drawing{{"kind", "history"},
               {"y", axis_data(label_of(row.spec), display_unit(row.spec), AxisScale::linear)}};
  for (std::size_t run = 0; run < row.cells.size(); ++run) {
    const auto& cell = row.cells[run];
    if (!cell) continue;
    const Figure& figure = cell->metric.figure;
    drawing["points"].push_back(
        {time_of(run), figure.value, figure.low.value_or(figure.value), figure.high.value_or(figure.value)});
  }
  drawing["changes"] = list_of(history.changes, [&](const FigureChange& change) {
    return Json{time_of(change.run), change_text(change), change.change == Change::worse};
  });
  return {row.title(), history.changes.empty() ? "" : "An upright line marks the first run after a change.",
          drawing};
}

/// Those that changed come first, and then the other headline figures.
Attachments history_charts(std::vector<FigureHistory> histories, const Machine& machine) {
  std::erase_if(histories, [](const FigureHistory& one) {
    return one.changes.empty() && one.row.spec.headline == Headline::no &&
           !one.row.spec.id.starts_with("mpi.link.") && one.row.spec.id != "shared_disk.write" &&
           one.row.spec.id != "shared_disk.read";
  });
  std::ranges::stable_sort(histories, {}, [](const FigureHistory& one) {
    return std::pair(one.changes.empty(), one.row.spec.headline == Headline::no);
  });
  Attachments charts;
  for (std::size_t i = 0; i < std::min(histories.size(), most_history_charts); ++i)
    charts.push_back(history_chart(histories[i], machine));
  return charts;
}

}  // namespace

Page history_page(const std::vector<Machine>& machines, const Vocabulary& vocabulary) {
  Document document{"History of " +
                    (machines.size() == 1 ? machines.front().name : counted(machines.size(), "machine"))};
  if (machines.size() == 1 && machines.front().name == cluster_history_name)
    document.title = "History of the cluster";
  for (const auto& machine : machines) {
    document.add(Heading{machine.name});
    const bool is_fleet = machine.name == cluster_history_name;
    document.say(fmt::format("{} from {} to {}.{}", counted(machine.runs.size(), is_fleet ? "folder" : "run"),
                             day_text(machine.runs.front()), day_text(machine.runs.back()),
                             is_fleet
                                 ? " Each point is the typical node of the largest group, the typical link, or "
                                   "a figure of all nodes at once. `fleet --baseline` names single nodes."
                                 : ""));
    if (machine.runs.size() < 2) continue;
    const auto histories = history_of(machine.runs, vocabulary);
    add_changes(document, machine, histories);
    document.add(history_charts(histories, machine));
  }
  return {document, document.title};
}

}  // namespace hwlimits
