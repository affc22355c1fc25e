// The charts that a page shows first: rooflines, latency ladders, and a comparison's bars and ratios.
#include <algorithm>

#include "judge/facts.hpp"
#include "render/figure_text.hpp"
#include "render/outputs.hpp"
#include "report/charts.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Past this many lines, CPUs and GPUs get a roofline each.
constexpr std::size_t most_mixed_lines = 6;

Json with_interval(const Figure& figure) {
  return {figure.low.value_or(figure.value), figure.value, figure.high.value_or(figure.value)};
}

std::vector<MeasuredRoof> roofs_at(const Series& series, RoofKind kind, const ChartContext& context) {
  return roofs_of(*series.result, series.place, kind, context.vocabulary);
}

/// Of the figures that share a line, it names the one that gave it, so that a reader finds that in the tables.
Json roof_data(const MeasuredRoof& line, const Series& series, const ChartContext& context) {
  const MetricSpec& spec = context.vocabulary.spec_of(line.metric->id);
  const RoofKind kind = spec.roof.kind;
  const bool is_pcie = kind == RoofKind::link && series.result->fact("pcie.width", series.place) != nullptr;
  std::string name = is_pcie ? "PCIe" : line.roof.name;
  if (line.is_library_rate()) name = spec.label;
  if (kind == RoofKind::link) name += " " + spec.cell.row;
  if (kind == RoofKind::memory || kind == RoofKind::core_memory) name += " " + split(line.metric->id, '.').back();
  return {{"name", trim(name)}, {"text", value_text(*line.metric, spec)}, {"value", line.metric->figure.value}};
}

/// With a precision, it gives only the kernels in that.
Json kernels_data(const std::vector<Series>& places, const ChartContext& context,
                  const std::string& precision = {}) {
  Json points = Json::array();
  for (const auto& [placed, machine, number] : context.kernels) {
    const auto is_its = [&, machine = machine, placed = placed](const Series& series) {
      return series.result == machine && series.place == placed->on;
    };
    const UserKernel& kernel = placed->kernel;
    if (!(kernel.bytes > 0 && kernel.flops > 0) || std::ranges::none_of(places, is_its)) continue;
    if (!precision.empty() && placed->precision != precision) continue;
    points.push_back({{"number", number},
                      {"name", kernel.name},
                      {"intensity", kernel.flops / kernel.bytes},
                      {"rate", kernel.flops / kernel.seconds},
                      {"seconds", kernel.seconds},
                      {"is_above", !placed->flag.empty()}});
  }
  return points;
}

void add_rooflines(Attachments& charts, const std::string& kind, const std::string& precision,
                   const std::vector<Series>& places, const ChartContext& context) {
  const auto is_host = [](const Series& series) { return series.place == host; };
  std::vector<Series> drawn;
  std::vector<std::pair<const Figure*, const Figure*>> lines;
  for (const auto& series : places) {
    const auto peaks = roofs_at(series, RoofKind::compute, context);
    const auto slopes = roofs_at(series, RoofKind::memory, context);
    const auto peak = std::ranges::find(peaks, precision, [](const MeasuredRoof& line) { return line.roof.name; });
    if (peak == peaks.end() || slopes.empty() || kind == (is_host(series) ? "GPU " : "CPU ")) continue;
    drawn.push_back(series);
    lines.emplace_back(&peak->metric->figure, &slopes.back().metric->figure);
  }
  const bool is_mixed = std::ranges::any_of(drawn, is_host) && !std::ranges::all_of(drawn, is_host);
  if (is_mixed && drawn.size() > most_mixed_lines) {
    for (const char* part : {"CPU ", "GPU "}) add_rooflines(charts, part, precision, drawn, context);
    return;
  }
  Json drawing{{"kind", "rooflines"},
               {"unit", unit_data(unit::flops)},
               {"kernels", kernels_data(drawn, context, precision)}};
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    const char* part = is_host(drawn[i]) ? ", CPU" : ", GPU";
    Json line = drawn[i].look(is_mixed ? part : "");
    line.update({{"dash", is_mixed && !is_host(drawn[i]) ? 1 : 0},
                 {"peak", with_interval(*lines[i].first)},
                 {"slope", with_interval(*lines[i].second)}});
    drawing["lines"].push_back(line);
  }
  if (drawn.empty()) return;
  charts.push_back({kind + precision + " rooflines",
                    "The slope is main memory's best bandwidth, the roof the peak rate, and the marker their ridge "
                    "point. Bands are 95% intervals.",
                    drawing});
}

/// Gives a row for each rung, the quickest first, with a dot for each place that has it.
Json rung_rows(const std::vector<Series>& places, const Vocabulary& vocabulary) {
  std::map<std::string, Json> dots;
  std::map<std::string, double> quickest;
  for (const auto& series : places) {
    for (const auto& metric : series.result->metrics) {
      const MetricSpec& spec = vocabulary.spec_of(metric.id);
      if (metric.on != series.place || spec.rung.empty() || !(metric.figure.value > 0)) continue;
      Json dot = series.look();
      dot["at"] = with_interval(metric.figure);
      if (series.name.empty()) dot["text"] = value_text(metric, spec);
      dots[spec.rung].push_back(dot);
      double& least = quickest.try_emplace(spec.rung, HUGE_VAL).first->second;
      least = std::min(least, metric.figure.value);
    }
  }
  std::multimap<double, Json> rows;
  for (const auto& [rung, some] : dots) rows.emplace(quickest.at(rung), Json{{"name", rung}, {"dots", some}});
  return list_of(rows, [](const auto& row) { return row.second; });
}

Json ladder_data(const Json& rows) {
  return {{"kind", "dots"}, {"x", axis_data("Latency", unit::seconds, AxisScale::decimal)}, {"rows", rows}};
}

}  // namespace

Attachments roofline_chart(const Series& place, const ChartContext& context) {
  const auto data_of = [&](const MeasuredRoof& line) { return roof_data(line, place, context); };
  // They run from the fastest cache down to the link. The ridge points lie on main memory's, or else on the last.
  std::vector<MeasuredRoof> slopes;
  for (const RoofKind kind : {RoofKind::cache, RoofKind::memory, RoofKind::link}) {
    const auto some = roofs_at(place, kind, context);
    slopes.insert(slopes.end(), some.rbegin(), some.rend());
  }
  const auto peaks = roofs_at(place, RoofKind::compute, context);
  if (slopes.empty() || peaks.empty()) return {};
  const auto main = std::ranges::find(slopes.begin(), slopes.end() - 1, RoofKind::memory,
                                      [](const MeasuredRoof& line) { return line.roof.kind; });

  Json drawing{{"kind", "roofline"},
               {"unit", unit_data(unit::flops)},
               {"slopes", list_of(slopes, data_of)},
               {"main", main - slopes.begin()},
               {"roofs", list_of(peaks, data_of)},
               {"core_slopes", list_of(roofs_at(place, RoofKind::core_memory, context), data_of)},
               {"core_roofs", list_of(roofs_at(place, RoofKind::core_compute, context), data_of)},
               {"kernels", kernels_data({place}, context)}};
  if (const Curve* sweep = place.result->curve("gpu.intensity", place.place))
    drawing["sweep"] = list_of(sweep->points, [](const Point& point) { return Json{point.x, point.figure.value}; });
  std::vector<std::string> ridges;
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    const std::string ridge =
        format_quantity(peaks[i].metric->figure.value / main->metric->figure.value, unit::number);
    drawing["roofs"][i]["ridge"] = ridge;
    ridges.push_back(ridge + " in " + drawing["roofs"][i]["name"].get<std::string>());
  }
  const char* scope = place.place.is_gpu() ? "" : " All cores.";
  if (!drawing["core_slopes"].empty() && !drawing["core_roofs"].empty())
    scope = " The grey lines are for one core, with and without vectors; the others are for all cores.";
  return {{"Roofline",
           fmt::format("{} limits code with fewer FLOP per byte than {}.{}", main->roof.name, join(ridges, ", "),
                       scope),
           drawing}};
}

Attachments compared_rooflines(const std::vector<Series>& places, const ChartContext& context) {
  std::vector<std::string> precisions{"FP64", "FP32"};
  for (const auto& kernel : context.kernels) {
    if (!contains(precisions, kernel.placed->precision)) precisions.push_back(kernel.placed->precision);
  }
  Attachments charts;
  for (const auto& precision : precisions) add_rooflines(charts, "", precision, places, context);
  return charts;
}

Attachments ladder_chart(const Series& place, const Vocabulary& vocabulary) {
  const Json rows = rung_rows({place}, vocabulary);
  if (rows.size() < 2) return {};
  const auto value_of = [](const Json& row) { return row["dots"][0]["at"][1].get<double>(); };
  const double factor = value_of(rows.back()) / value_of(rows.front());
  const double step = std::pow(10, std::max(0.0, std::floor(std::log10(factor)) - 1));
  // That unit marks the thousands.
  const std::string count = without_unit(format_bound(std::round(factor / step) * step, unit::iops), unit::iops);
  return {{"Latency ladder", fmt::format("From the first rung to the last is a factor of {}.", count),
           ladder_data(rows)}};
}

Attachments compared_ladders(const std::vector<Series>& places, const Vocabulary& vocabulary) {
  Attachments charts;
  for (const bool are_hosts : {true, false}) {
    auto chosen = places;
    std::erase_if(chosen, [&](const Series& series) { return (series.place == host) != are_hosts; });
    if (const Json rows = rung_rows(chosen, vocabulary); rows.size() > 1)
      charts.push_back({are_hosts ? "Latency ladders" : "GPU latency ladders",
                        "Left is quicker. Lines are 95% intervals.", ladder_data(rows)});
  }
  return charts;
}

Attachments bar_charts(const Comparison& comparison) {
  Attachments charts;
  for (const auto& row : comparison.rows) {
    if (!row.is_headline) continue;
    const auto bar_data = [&](const Bar& bar) {
      return Json{
          {"colour", bar.machine},
          {"label", comparison.names[bar.machine]},
          {"at", with_interval(bar.metric->figure)},
          {"text", trim(value_text(*bar.metric, row.spec) + " " + brief_interval_text(*bar.metric, row.spec))},
          {"is_comparable", bar.is_comparable}};
    };
    const bool is_lower = row.spec.better == Better::lower;
    std::vector<std::string> level;
    for (const std::size_t m : row.leaders) level.push_back(comparison.names[m]);
    std::string tie =
        level.size() == row.ranking.size() ? "None is clearly ahead. " : first_few(level, 4) + " share the lead. ";
    if (level.size() < 2) tie.clear();
    const std::string axis = row.divisor.empty() ? "Measured" : "Measured " + row.divisor;
    charts.push_back({row.title(),
                      trim(fmt::format("{} is better, and lines are 95% intervals. {}{}",
                                       is_lower ? "Lower" : "Higher", tie, caveat_text(row))),
                      {{"kind", "bars"},
                       {"x", axis_data(axis, display_unit(row.spec), AxisScale::linear)},
                       {"bars", list_of(bars_of(row), bar_data)}}});
  }
  return charts;
}

Attachments ratio_chart(const Comparison& comparison) {
  Json drawing{
      {"kind", "dots"}, {"x", axis_data("Ratio to the first", unit::number, AxisScale::decimal)}, {"centre", 1}};
  for (const Better better : {Better::higher, Better::lower}) {
    for (const auto& row : comparison.rows) {
      const bool is_main_place = row.on == host || row.on == Place::nth_gpu(0);
      if (row.spec.headline == Headline::no || !is_main_place || row.spec.better != better || row.base != 0)
        continue;
      Json dots;
      for (std::size_t m = 0; m < row.cells.size(); ++m) {
        const auto ratio = row.cells[m] ? row.cells[m]->ratio : std::nullopt;
        if (ratio && ratio->change != Change::not_comparable)
          dots.push_back({{"colour", m}, {"label", comparison.names[m]}, {"at", with_interval(ratio->figure)}});
      }
      if (!dots.empty())
        drawing["rows"].push_back(
            {{"name", row.title() + (better == Better::lower ? " ↓" : " ↑")}, {"dots", dots}});
    }
  }
  if (!drawing.contains("rows")) return {};
  return {
      {"Headline ratios",
       fmt::format("Ratios to {}. Higher is better for ↑, and lower for ↓. Lines allow for the drift between runs.",
                   comparison.names[0]),
       drawing}};
}

}  // namespace hwlimits
