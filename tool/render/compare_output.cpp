#include "render/outputs.hpp"

#include <fmt/format.h>

#include <span>
#include "judge/facts.hpp"
#include "render/exports.hpp"
#include "render/figure_text.hpp"
#include "result/json.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

constexpr const char* legend =
    "Each ratio is to the first machine, with a 95% interval that allows for the drift between runs.";

Table figures_table(const Comparison& comparison) {
  Table table{.header = {"Metric", comparison.names[0]}, .key_columns = 2};
  for (const auto& name : std::span(comparison.names).subspan(1)) {
    table.header.emplace_back(name);
    for (const char* heading : {"ratio", "verdict"}) table.header.emplace_back(heading).continues = true;
  }
  for (const auto& row : comparison.rows) {
    std::vector<TableCell> cells{row.spec.id + (row.on == host ? "" : " on " + row.on.text())};
    for (const auto& cell : row.cells) {
      cells.emplace_back(cell ? quantity_of(cell->metric) : "-");
      if (&cell == &row.cells.front()) continue;
      const auto ratio = cell ? cell->ratio : std::nullopt;
      cells.emplace_back(ratio ? ratio_text(*ratio) : "");
      cells.emplace_back(ratio ? name_of(ratio->change) : "");
    }
    table.add(cells);
  }
  return table;
}

Json cell_json(const std::optional<Cell>& cell) {
  if (!cell) return {};
  const Figure& figure = cell->metric.figure;
  Json json{
      {"on", cell->metric.on}, {"value", figure.value}, {"statistic", figure.statistic}, {"runs", cell->runs}};
  if (figure.low && figure.high) json.update({{"low", *figure.low}, {"high", *figure.high}});
  if (cell->metric.conditions.contains("lower_bound")) json["lower_bound"] = true;
  if (const auto& ratio = cell->ratio)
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

Document comparison_document(const Comparison& comparison) {
  Document document{.about = {legend}};
  document.add(figures_table(comparison));
  std::vector<std::string> facts;
  for (const auto& fact : comparison.facts) {
    std::vector<std::string> values;
    for (std::size_t m = 0; m < fact.values.size(); ++m)
      values.push_back(
          fmt::format("{} ({})", fact.values[m].empty() ? "none" : fact.values[m], comparison.names[m]));
    facts.push_back(fact.subject + ": " + join(values, ", "));
  }
  document.list("Facts that differ", facts);
  document.list("Warnings", comparison.warnings);
  document.list("What differs most", comparison.highlights);
  return document;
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
                       cell->metric.unit,
                       name_of(row.spec.better),
                       std::to_string(cell->runs)};
      const auto& ratio = cell->ratio;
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
                {"values", list_of(row.cells, cell_json)}};
  };
  return {{"machines", comparison.names},
          {"metrics", list_of(comparison.rows, row_json)},
          {"facts", list_of(comparison.facts,
                            [](const FactRow& fact) {
                              return Json{{"fact", fact.subject}, {"values", fact.values}};
                            })},
          {"warnings", comparison.warnings},
          {"highlights", comparison.highlights},
          {"regressions", comparison.regressions},
          {"not_judged", comparison.not_judged}};
}

}  // namespace hwlimits
