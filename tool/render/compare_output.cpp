#include "render/outputs.hpp"

#include <fmt/format.h>

#include <cmath>

#include "judge/facts.hpp"
#include "render/exports.hpp"
#include "render/figure_text.hpp"
#include "result/json.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

std::string name_of_row(const Row& row) {
  return row.spec.id + row.place_text() + (row.divisor.empty() ? "" : " " + row.divisor);
}

/// Eighths of a letter's width show a difference of 1%.
std::string bar_text(double share) {
  constexpr std::array ends{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  constexpr double widest = 14 * ends.size();
  const auto eighths = static_cast<std::size_t>(share > 0 ? std::max(1.0, std::round(widest * share)) : 0);
  std::string bar;
  for (std::size_t i = 0; i < eighths / ends.size(); ++i) bar += "█";
  return bar + ends.at(eighths % ends.size());
}

Table bars_table(const Comparison& comparison) {
  Table table{{"Figure", "Machine", "", "Measured", "Interval"}};
  for (const auto& row : comparison.rows) {
    if (!row.is_headline) continue;
    const auto bars = bars_of(row);
    double most = 0;
    for (const auto& bar : bars) most = std::max(most, bar.is_comparable ? bar.metric->figure.value : 0);
    std::string title = row.title() + (row.spec.better == Better::lower ? " ↓" : " ↑");
    for (const auto& [machine, metric, is_comparable] : bars) {
      table.add({std::exchange(title, ""), shortened(comparison.names[machine], 20),
                 is_comparable ? bar_text(metric->figure.value / most) : "", value_text(*metric, row.spec),
                 interval_text(*metric, row.spec)});
    }
    table.rows.back().note = caveat_text(row);
  }
  return table;
}

/// It has the figures that `base` is the first to have, and the machines that share any of them.
Table figures_table(const Comparison& comparison, std::size_t base) {
  std::vector<const Row*> rows;
  for (const auto& row : comparison.rows) {
    if (row.base == base && row.cards > 0 && row.machines() > 1) rows.push_back(&row);
  }
  Table table{.header = {"Metric"}, .key_columns = 2};
  std::string above;
  for (const Row* row : rows) {
    const std::string caveat = caveat_text(*row);
    table.add({name_of_row(*row)}, !caveat.empty() && caveat == above ? "As above." : caveat);
    above = caveat;
  }
  for (std::size_t m = base; m < comparison.names.size(); ++m) {
    if (std::ranges::none_of(rows, [&](const Row* row) { return row->cells[m].has_value(); })) continue;
    table.header.emplace_back(comparison.names[m]);
    for (const char* heading : {"ratio", "verdict"}) {
      if (m > base) table.header.emplace_back(heading).continues = true;
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto& cell = rows[i]->cells[m];
      auto& cells = table.rows[i].cells;
      cells.emplace_back(cell ? quantity_of(cell->metric) : "-");
      if (m == base) continue;
      const auto ratio = cell ? cell->ratio : std::nullopt;
      cells.emplace_back(ratio ? ratio_text(*ratio) : "");
      cells.emplace_back(ratio ? name_of(ratio->change) : "");
    }
  }
  return table;
}

std::vector<std::string> lone_figures(const Comparison& comparison) {
  std::map<std::size_t, std::vector<std::string>> by_machine;
  for (const auto& row : comparison.rows) {
    if (row.cards > 0 && row.machines() == 1) by_machine[row.base].push_back(name_of_row(row));
  }
  std::vector<std::string> sentences;
  for (const auto& [machine, names] : by_machine)
    sentences.push_back(fmt::format("Only {} has {}.", comparison.names[machine], first_few(names, 3)));
  return sentences;
}

/// Programs are given only the ratios to the first machine.
std::optional<Ratio> ratio_to_first(const Row& row, const Cell& cell) {
  return row.base == 0 ? cell.ratio : std::nullopt;
}

Json cell_json(const Row& row, const std::optional<Cell>& cell) {
  if (!cell) return {};
  const Figure& figure = cell->metric.figure;
  Json json{
      {"on", cell->metric.on}, {"value", figure.value}, {"statistic", figure.statistic}, {"runs", cell->runs}};
  if (figure.low && figure.high) json.update({{"low", *figure.low}, {"high", *figure.high}});
  if (cell->metric.conditions.contains("lower_bound")) json["lower_bound"] = true;
  if (const auto ratio = ratio_to_first(row, *cell))
    json.update({{"ratio", ratio->figure.value},
                 {"ratio_low", *ratio->figure.low},
                 {"ratio_high", *ratio->figure.high},
                 {"verdict", name_of(ratio->change)}});
  return json;
}

}  // namespace

std::string regression_line(const Comparison& comparison) {
  const std::string judged = counted(comparison.judged, "figure");
  const std::string found = comparison.regressions.empty()
                                ? "no regression in " + judged
                                : fmt::format("{}: {}", counted(comparison.regressions.size(), "regression"),
                                              first_few(comparison.regressions, 8));
  return fmt::format("{}: {}{}", name_of(comparison.verdict()),
                     comparison.judged == 0 && comparison.regressions.empty() ? "no figure was judged" : found,
                     comparison.not_judged.empty() ? "" : "; not judged: " + first_few(comparison.not_judged, 8));
}

std::vector<Bar> bars_of(const Row& row) {
  std::vector<Bar> bars;
  const auto add = [&](std::size_t m) {
    if (const auto& cell = row.cells[m]) bars.push_back({m, &cell->metric, contains(row.ranking, m)});
  };
  for (const std::size_t m : row.ranking) add(m);
  for (std::size_t m = 0; m < row.cells.size(); ++m) {
    if (!contains(row.ranking, m)) add(m);
  }
  return bars;
}

std::string caveat_text(const Row& row) { return row.caveats.empty() ? "" : join(row.caveats, ". ") + "."; }

Document comparison_document(const Comparison& comparison, bool with_bars) {
  Document document;
  for (const auto& sentence : comparison.highlights) document.say(sentence);
  if (with_bars) document.add({"Headline figures, the best first"}, bars_table(comparison));
  for (std::size_t base = 0; base < comparison.names.size(); ++base)
    document.add({"Ratios to " + comparison.names[base] + ", with 95% intervals that allow for drift"},
                 figures_table(comparison, base));
  std::vector<std::string> facts;
  for (const auto& fact : comparison.facts) {
    std::vector<std::string> values;
    for (std::size_t m = 0; m < fact.values.size(); ++m)
      values.push_back(
          fmt::format("{} ({})", fact.values[m].empty() ? "none" : fact.values[m], comparison.names[m]));
    facts.push_back(fact.subject + ": " + join(values, ", "));
  }
  document.list("Facts that differ", facts);
  std::vector<std::string> caveats = comparison.warnings;
  append(caveats, lone_figures(comparison));
  document.list("Caveats", caveats);
  return document;
}

std::vector<JunitSuite> comparison_suites(const Comparison& comparison) {
  std::vector<JunitSuite> suites;
  for (std::size_t m = 1; m < comparison.names.size(); ++m) {
    const std::string& name = comparison.names[m];
    auto& cases = suites.emplace_back(JunitSuite{name + " against " + comparison.names[0]}).cases;
    for (const auto& row : comparison.rows) {
      const auto& first = row.cells[0];
      const auto& cell = row.cells[m];
      if (!first) continue;
      const std::string message =
          cell && cell->ratio
              ? fmt::format("{}: {} against {}, {}", name_of(cell->ratio->change), quantity_of(cell->metric),
                            quantity_of(first->metric), ratio_text(*cell->ratio))
              : "missing";
      cases.push_back({name, subject_of(Unmeasured{row.spec.id, row.on, {}, {}}), verdict_on(row, m), message,
                       caveat_text(row)});
    }
    for (const auto& [machine, loss] : comparison.losses) {
      if (machine == m) cases.push_back({name, loss, Verdict::fail, fmt::format("{} {}", name, loss)});
    }
    if (std::ranges::all_of(cases, [](const JunitCase& one) { return one.verdict == Verdict::warn; }))
      cases.push_back({name, "any figure", Verdict::inconclusive, "no figure is comparable and steady"});
  }
  return suites;
}

void write_comparison_csv(std::ostream& out, const Comparison& comparison) {
  out << "name,id,on,value,low,high,unit,better,runs,ratio,ratio_low,ratio_high,verdict\n";
  for (const auto& row : comparison.rows) {
    for (std::size_t m = 0; m < row.cells.size(); ++m) {
      const auto& cell = row.cells[m];
      if (!cell) continue;
      const Figure& figure = cell->metric.figure;
      CsvRecord record{comparison.names[m],
                       row.spec.id,
                       cell->metric.on.text(),
                       figure.value,
                       figure.low,
                       figure.high,
                       trim(cell->metric.unit + " " + row.divisor),
                       name_of(row.spec.better),
                       std::to_string(cell->runs)};
      const auto ratio = ratio_to_first(row, *cell);
      append(record,
             ratio ? CsvRecord{ratio->figure.value, ratio->figure.low, ratio->figure.high, name_of(ratio->change)}
                   : CsvRecord(4));
      write_csv(out, record);
    }
  }
}

Json comparison_json(const Comparison& comparison) {
  const auto row_json = [](const Row& row) {
    return Json{{"id", row.spec.id},
                {"on", row.on},
                {"label", row.spec.label},
                {"unit", row.spec.unit},
                {"better", name_of(row.spec.better)},
                {"divisor", row.divisor},
                {"caveats", row.caveats},
                {"values", list_of(row.cells, [&](const auto& cell) { return cell_json(row, cell); })}};
  };
  return {{"machines", comparison.names},
          {"metrics", list_of(comparison.rows, row_json)},
          {"facts", list_of(comparison.facts,
                            [](const FactRow& fact) {
                              return Json{{"fact", fact.subject}, {"values", fact.values}};
                            })},
          {"warnings", comparison.all_warnings()},
          {"highlights", comparison.highlights},
          {"regressions", comparison.regressions},
          {"not_judged", comparison.not_judged}};
}

}  // namespace hwlimits
