// A result's summary: its health, how far it can be trusted, its figures, its findings, and what was not measured.
#include <algorithm>
#include <set>

#include "judge/facts.hpp"
#include "judge/trust.hpp"
#include "render/figure_text.hpp"
#include "render/outputs.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// A figure, and what stands in narrow columns beside it.
struct GridCell {
  std::string figure;
  /// This has the share of the limit too, and stands under the heading `cycle_unit`.
  std::string cycles{};
  std::string cycle_unit{};
  std::string typical{};
};

struct Grid {
  std::string name;
  /// These give the order. Those without a cell are not shown.
  std::vector<std::string> rows{};
  std::vector<std::string> columns{};
  std::map<std::pair<std::string, std::string>, GridCell> cells{};

  /// Returns false where the cell is taken.
  bool put(const std::string& row, const std::string& column, const GridCell& cell) {
    if (!contains(rows, row)) rows.push_back(row);
    if (!contains(columns, column)) columns.push_back(column);
    return cells.try_emplace({row, column}, cell).second;
  }

  bool has_row(const std::string& row) const {
    return std::ranges::any_of(cells, [&](const auto& cell) { return cell.first.first == row; });
  }

  Grid turned() const {
    Grid other{name, columns, rows};
    for (const auto& [where, cell] : cells) other.cells[{where.second, where.first}] = cell;
    return other;
  }

  Table table() const {
    Table table{.header = {name}, .kind = Table::Kind::grid, .key_columns = 1};
    for (const auto& row : rows) {
      if (has_row(row)) table.add({row});
    }
    for (const auto& column : columns) {
      std::vector<GridCell> own;
      for (const auto& row : table.rows) {
        const auto cell = cells.find({row.cells.front().text, column});
        own.push_back(cell != cells.end() ? cell->second : GridCell{});
      }
      const auto add = [&](const std::string& heading, std::string GridCell::*part) {
        if (own.empty() || (std::ranges::max(own, {}, part).*part).empty()) return;
        const bool is_figure = part == &GridCell::figure;
        table.header.emplace_back(heading).continues = !is_figure;
        for (std::size_t i = 0; i < own.size(); ++i)
          table.rows[i].cells.emplace_back(is_figure && own[i].figure.empty() ? "-" : own[i].*part);
      };
      add(column, &GridCell::figure);
      add(own.empty() ? "" : std::ranges::max(own, {}, &GridCell::cycle_unit).cycle_unit, &GridCell::cycles);
      add("typical", &GridCell::typical);
    }
    return table;
  }
};

/// These give only the order. A table, a row or a column that is not named here follows them.
std::vector<Grid> usual_grids() {
  return {{"Compute", {"FP64", "FP32", "scalar"}, {"one core", "all cores"}},
          {"Memory", {"L1", "L2", "L3", "RAM"}, {"size", "OS says", "latency"}},
          {"Bandwidth",
           {"L1 read", "L1 write", "L2 read", "L2 write", "L3 read", "L3 write", "RAM read", "RAM write",
            "RAM copy", "RAM triad"},
           {"one core", "all cores"}},
          {"Stores", {"L1", "L2", "L3", "RAM"}, {"scattered", "fenced"}},
          {"Copies", {"to device", "to host"}, {"pinned", "pageable", "1 byte", "half rate at"}},
          {"No copy", {"to device", "to host"}, {"in place", "managed"}},
          {"Device", {}, {"read", "write", "copy", "triad"}},
          {"Peak", {"vector", "matrix", "GEMM"}, {"FP64", "FP32", "TF32", "FP16", "BF16", "FP8", "INT8"}},
          {"Latency", {"load", "size"}, {"L1", "L2", "device memory"}},
          {"Warp", {}, {"size", "lane probe", "timing", "driver says"}}};
}

Grid& grid_named(const std::string& name, std::vector<Grid>& grids) {
  const auto found = std::ranges::find(grids, name, &Grid::name);
  return found != grids.end() ? *found : grids.emplace_back(Grid{name});
}

/// Puts what the system claims beside what was measured.
void add_reported(const Result& result, const Place& place, std::vector<Grid>& grids) {
  Grid& memory = grid_named("Memory", grids);
  const auto& [l1, l2, l3] = reported_cache_sizes;
  for (const auto& [row, id] : {std::pair{"L1", l1}, {"L2", l2}, {"L3", l3}, {"RAM", FactId("ram.size")}}) {
    const Fact* size = result.fact(id, place);
    if (size != nullptr && memory.has_row(row)) memory.put(row, "OS says", {format_fact(*size)});
  }
  // It is shown also where the benchmark could not tell the width.
  const auto tried_warp = [&](const BenchmarkRun& run) { return run.id == "gpu-warp" && run.on == place; };
  const Fact* width = result.fact("gpu.warp.reported", place);
  if (width != nullptr && std::ranges::any_of(result.benchmarks, tried_warp))
    grid_named("Warp", grids).put("threads", "driver says", {format_fact(*width)});
}

GridCell grid_cell_of(const Metric& metric, const MetricSpec& spec) {
  const auto [cycles, cycle_unit] = in_cycles(metric);
  GridCell cell{value_text(metric, spec), cycles, cycle_unit};
  cell.typical = without_unit(typical_text(metric, spec), unit_in(cell.figure));
  if (metric.figure.statistic != "estimate")
    cell.figure = trim(cell.figure + " " + brief_interval_text(metric, spec));
  if (metric.limit)
    (cycles.empty() ? cell.figure : cell.cycles) +=
        " [" + format_percent(metric.figure.value / *metric.limit) + "]";
  if (is_doubtful(metric, spec)) cell.figure += " ?";
  return cell;
}

/// Puts each figure in the cell that its description names, and the rest by their labels below.
void add_figures_at(Document& document, const Result& result, const Place& place, const Vocabulary& vocabulary,
                    std::size_t width) {
  std::vector<Grid> grids = usual_grids();
  Table rest{{}, Table::Kind::grid};
  for (const auto& metric : result.metrics) {
    if (metric.on != place) continue;
    const MetricSpec& spec = vocabulary.spec_of(metric.id);
    GridCell cell = grid_cell_of(metric, spec);
    const std::string extent = imported_extent(metric);
    const std::string& column = extent.empty() ? spec.cell.column : extent;
    if (!spec.cell.table.empty() && grid_named(spec.cell.table, grids).put(spec.cell.row, column, cell)) continue;
    if (!cell.cycles.empty()) cell.figure += fmt::format(", {} {}", cell.cycles, cell.cycle_unit);
    rest.add({label_of(metric), cell.typical.empty() ? cell.figure : cell.figure + ", typical " + cell.typical});
  }
  add_reported(result, place, grids);
  const std::size_t before = document.blocks.size();
  for (const auto& grid : grids) {
    // A grid with many columns that is too wide has them as rows, where that is narrower.
    const Table upright = grid.table();
    const Table turned = grid.turned().table();
    const bool turns =
        turned.rows.size() > 5 && width_of(upright) + 2 > width && width_of(turned) < width_of(upright);
    document.add(turns ? turned : upright);
  }
  if (document.blocks.size() > before) document.add(occupancy_table(result, place));
  if (document.blocks.size() > before) rest.header = {"More"};
  Table in_two_columns = rest;
  in_two_columns.rows.resize((rest.rows.size() + 1) / 2);
  for (std::size_t i = in_two_columns.rows.size(); i < rest.rows.size(); ++i)
    append(in_two_columns.rows[i - in_two_columns.rows.size()].cells, rest.rows[i].cells);
  document.add(width_of(in_two_columns) + 2 <= width ? in_two_columns : rest);
}

/// A matrix is too large for the screen, so each shows its range.
Table pair_ranges(const Result& result) {
  std::map<std::string, std::vector<const Metric*>> matrices;
  for (const auto& metric : result.metrics) {
    if (metric.on.is_pair()) matrices[metric.id].push_back(&metric);
  }
  Table table{{"Pairs", "least", "most"}, Table::Kind::grid};
  for (const auto& [id, cells] : matrices) {
    const auto [least, most] =
        std::ranges::minmax(cells, {}, [](const Metric* cell) { return cell->figure.value; });
    const auto text = [](const Metric* cell) { return fmt::format("{} ({})", quantity_of(*cell), cell->on); };
    if (cells.size() > 1) table.add({label_of(*least), text(least), text(most)});
  }
  return table;
}

}  // namespace

List notice_list(const Result& result, const Health& health) {
  List items;
  for (const auto& notice : notices_of(result, health)) items.push_back({notice.text, notice.verdict});
  return items;
}

void add_gaps(Document& document, const Result& result, int level) {
  Reasons failed;
  Reasons skipped;
  for (const auto& run : result.benchmarks) {
    if (run.status != Status::ok)
      (run.status == Status::failed ? failed : skipped).add(subject_of(run), run.reason);
  }
  for (const auto& gap : result.unmeasured) skipped.add(subject_of(gap), gap.reason);
  document.add({"Failed", level}, failed.list());
  document.add({"Not measured", level}, skipped.list());
}

Document summary_document(const Result& result, const Health& health, const Vocabulary& vocabulary,
                          std::size_t width) {
  Document document{.title = dotted({result.name, hardware_text(result)}),
                    .answer = {{health.verdict, health.line()}}};
  if (!result.complete) document.add(Paragraph{incomplete_run, Verdict::warn});
  document.say(trust_line(result, vocabulary));
  if (std::ranges::any_of(result.metrics, [](const Metric& metric) { return metric.figure.low || metric.limit; }))
    document.say("± is the 95% interval, [n%] the share of the limit, and typical what the run got on the whole.");
  document.add(burn_table(result));
  add_figures_at(document, result, host, vocabulary, width);

  auto devices = card_places(result);
  std::set<Place> others;
  for (const auto& metric : result.metrics) {
    if (metric.on != host && !metric.on.is_pair() && !contains(devices, metric.on)) others.insert(metric.on);
  }
  for (const auto& place : others) {
    document.add(Heading{place.text()});
    add_figures_at(document, result, place, vocabulary, width);
  }
  for (const auto& group : like_cards(result, vocabulary)) {
    const std::string title = fmt::format("{} × {}", group.places.size(), card_model(result, group.places.front()));
    document.add(Heading{dotted({title, about_cards(result, group.places)})});
    document.add(card_table(group, vocabulary));
    document.add(occupancy_table(result, group.places.front()));
    document.add(odd_card_list(group, result, vocabulary));
    std::erase_if(devices, [&](const Place& place) { return contains(group.places, place); });
  }
  for (const auto& place : devices) {
    const char* if_cpu = result.fact_text("gpu.kind", place) == "cpu" ? " (a CPU, not a GPU)" : "";
    document.add(Heading{
        dotted({place.text() + if_cpu, result.fact_text("gpu.name", place), about_cards(result, {place})})});
    add_figures_at(document, result, place, vocabulary, width);
  }
  document.add(pair_ranges(result));
  document.add({"Findings"}, notice_list(result, health));
  add_gaps(document, result);
  return document;
}

}  // namespace hwlimits
