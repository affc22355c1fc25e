// The charts of curves, as their descriptions arrange them, and of matrices.
#include <algorithm>
#include <set>

#include "judge/facts.hpp"
#include "render/figure_text.hpp"
#include "report/charts.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// The curves that share a chart, each with its name in the legend.
struct ChartPlan {
  ChartSpec spec;
  std::vector<std::pair<CurveId, std::string>> curves;
  std::string title = spec.title;
};

const Curve* curve_at(const Series& series, CurveId id) {
  const Curve* curve = series.result->curve(id, series.place);
  return curve != nullptr && !curve->points.empty() ? curve : nullptr;
}

/// A benchmark sweeps a curve briefly, and measures its figures for longer. So where a curve passes through a
/// figure of the tables, its point is that figure, or the page would show two values for one thing.
Json points_data(const Curve& curve, const Result& result) {
  std::multimap<double, Json> points;
  const auto add = [&](double x, const Figure& figure, bool is_figure) {
    if (is_figure) points.erase(x);
    points.emplace(
        x, Json{x, figure.value, figure.low.value_or(figure.value), figure.high.value_or(figure.value), is_figure});
  };
  for (const auto& point : curve.points) add(point.x, point.figure, false);
  const FiguresOnCurve figures =
      curve.id.description() != nullptr ? curve.id.description()->figures : FiguresOnCurve{};
  std::vector<std::string> ids{curve.id.text()};
  for (const char* id : figures.ids) ids.emplace_back(id != nullptr ? id : "");
  for (const auto& id : ids) {
    const Metric* metric = result.metric(id, curve.on);
    if (metric == nullptr || metric->benchmark != curve.benchmark || metric->unit != curve.unit) continue;
    const char* size = metric->conditions.contains("working_set") ? "working_set" : "size";
    if (figures.x == nullptr && curve.x_unit != unit::bytes) continue;
    const char* of_x = figures.x != nullptr ? figures.x : size;
    if (const auto x = number_in(metric->conditions, of_x)) add(*x, metric->figure, true);
  }
  return list_of(points, [](const auto& point) { return point.second; });
}

ChartPlan plain_plan_for(const Curve& curve) {
  static const std::map<std::string, const char*> names{
      {unit::bytes, "Size"}, {unit::seconds, "Time"}, {unit::bandwidth, "Bandwidth"}, {unit::flops, "Rate"}};
  const auto name = [](const std::string& base_unit) {
    return names.contains(base_unit) ? names.at(base_unit) : "Value";
  };
  return {{"", "", name(curve.x_unit), name(curve.unit),
           curve.x_unit == unit::bytes ? AxisScale::binary : AxisScale::linear,
           curve.unit == unit::seconds ? AxisScale::decimal : AxisScale::linear},
          {{curve.id, ""}},
          label_of(curve)};
}

/// Gives the described charts in their order, and then one for each other curve.
std::vector<ChartPlan> plans_for(const std::vector<Series>& all, bool is_comparison) {
  const auto is_present = [&](CurveId id) {
    return std::ranges::any_of(all, [&](const Series& series) { return curve_at(series, id) != nullptr; });
  };
  std::vector<ChartPlan> plans;
  std::map<const ChartSpec*, std::size_t> indices;
  for (const auto& row : CurveTable::rows) {
    const CurveId id = CurveId::stored(row.id);
    if (row.chart == nullptr || !is_present(id)) continue;
    if (is_comparison) {
      if (row.compared_as != nullptr) plans.push_back({*row.chart, {{id, ""}}, row.compared_as});
      continue;
    }
    const auto [index, is_new] = indices.try_emplace(row.chart, plans.size());
    (is_new ? plans.emplace_back(ChartPlan{*row.chart, {}}) : plans[index->second])
        .curves.emplace_back(id, row.name);
  }
  for (auto& plan : plans) {
    const CurveId beside = CurveId::stored(plan.spec.beside);
    if (!is_comparison && is_present(beside)) plan.curves.emplace_back(beside, plan.spec.beside_name);
  }
  std::set<CurveId> others;
  for (const auto& series : all) {
    for (const auto& curve : series.result->curves) {
      const bool is_other = curve.id.description() == nullptr && curve.on == series.place && !curve.points.empty();
      if (is_other && others.insert(curve.id).second) plans.push_back(plain_plan_for(curve));
    }
  }
  return plans;
}

/// Gives the upright lines, each as its x and its name, and the level one.
void add_marks(Json& drawing, const ChartPlan& plan, const Series& series) {
  const Result& result = *series.result;
  const ChartSpec& spec = plan.spec;
  if (spec.marks == ChartMarks::knee) {
    const Metric* knee = result.metric(plan.curves.front().first.description()->figures.ids[0], series.place);
    if (knee != nullptr && knee->figure.value > 0)
      drawing["marks"].push_back({knee->figure.value, "90% at " + quantity_of(*knee)});
  }
  for (const char* level : {"L1", "L2", "L3"}) {
    const Metric* size =
        result.metric((series.place.is_gpu() ? "gpu." : "") + lower_case(level) + ".size", series.place);
    if (spec.marks == ChartMarks::cache_sizes && size != nullptr && size->figure.value > 0)
      drawing["marks"].push_back({size->figure.value, level});
  }
  for (const auto& finding : result.findings) {
    const double size = number_in(finding.evidence, "size").value_or(0);
    if (spec.marks == ChartMarks::mpi_steps && finding.id == "mpi.step" && finding.on == series.place && size > 0)
      drawing["steps"].push_back({size, replaced(text_in(finding.evidence, "cause"), "_", " ")});
  }
  if (const Metric* limited = result.metric(spec.limit_of, series.place))
    drawing["limit"] = limited->limit.value_or(0);
}

/// In a place's own chart the colour tells the curve. Where several share one, it tells them, and the dash the
/// curve.
void add_curve_chart(Attachments& charts, const ChartPlan& plan, const std::vector<Series>& all,
                     bool is_comparison) {
  Json drawing{{"kind", "curves"}};
  const Curve* first = nullptr;
  bool is_imported = false;
  bool has_figures = false;
  std::vector<double> tops;
  for (const auto& series : all) {
    bool is_named = false;
    for (std::size_t i = 0; i < plan.curves.size(); ++i) {
      const Curve* curve = curve_at(series, plan.curves[i].first);
      if (curve == nullptr) continue;
      if (first == nullptr) first = curve;
      if (curve->unit != first->unit || curve->x_unit != first->x_unit) continue;
      // The legend's names tell of our own methods, which another tool need not share.
      const bool is_theirs = curve->conditions.contains("imported_from");
      const std::string name = is_theirs && !curve->label.empty() ? curve->label : plan.curves[i].second;
      is_imported = is_imported || is_theirs;
      Json trace = series.name.empty() ? Json{{"colour", i}, {"label", name}} : series.look();
      if (!series.name.empty() && std::exchange(is_named, true)) trace["label"] = "";
      trace["dash"] = name.empty() ? 0 : i;
      trace["points"] = points_data(*curve, *series.result);
      has_figures = has_figures ||
                    std::ranges::any_of(trace["points"], [](const Json& point) { return point.back() == true; });
      tops.push_back(
          std::ranges::max(curve->points, {}, [](const Point& point) { return point.figure.value; }).figure.value);
      drawing["traces"].push_back(std::move(trace));
    }
  }
  if (first == nullptr) return;
  // On a linear scale a far slower machine would lie flat on the axis.
  const bool spreads_widely = is_comparison && std::ranges::max(tops) > 12 * std::ranges::min(tops);
  drawing["x"] = axis_data(plan.spec.x_name, first->x_unit, plan.spec.x);
  drawing["y"] =
      axis_data(plan.spec.y_name, display_unit(*first), spreads_widely ? AxisScale::decimal : plan.spec.y);
  if (!is_comparison) add_marks(drawing, plan, *std::ranges::find(all, first->on, &Series::place));

  std::string caption = is_imported ? "From another tool's log." : plan.spec.caption;
  if (is_comparison) {
    caption = "Bands are 95% intervals; an imported curve has none.";
  } else if (all.front().name.empty()) {
    drawing["rings_figures"] = true;
    if (has_figures) caption += " Rings are the reported figures.";
  } else if (plan.curves.size() > 1 && !plan.curves.front().second.empty()) {
    drawing["dash_names"] = list_of(plan.curves, [](const auto& curve) { return curve.second; });
  }
  charts.push_back({plan.title, trim(caption), std::move(drawing)});
}

Attachments charts_of(const std::vector<Series>& all, bool is_comparison) {
  Attachments charts;
  for (const auto& plan : plans_for(all, is_comparison)) add_curve_chart(charts, plan, all, is_comparison);
  return charts;
}

}  // namespace

Json Series::look(const std::string& suffix) const {
  const bool is_cpu = result->fact_text("gpu.kind", place) == "cpu";
  const std::string ending = is_cpu ? ", OpenCL on CPU" : suffix;
  return {{"colour", colour}, {"label", name}, {"suffix", is_odd ? " (odd)" : ending}, {"is_odd", is_odd}};
}

Json unit_data(const std::string& base_unit) {
  const auto scale_data = [](const Scale& scale) { return Json::array({scale.factor, scale.symbol}); };
  return {{"base", base_unit}, {"scales", list_of(printed_scales(base_unit), scale_data)}};
}

Json axis_data(const std::string& name, const std::string& base_unit, AxisScale scale) {
  constexpr std::array scales{"linear", "binary", "decimal", "bars"};
  return {{"name", name}, {"unit", unit_data(base_unit)}, {"scale", scales.at(static_cast<std::size_t>(scale))}};
}

Attachments curve_charts(const std::vector<Series>& places) { return charts_of(places, false); }
Attachments compared_curve_charts(const std::vector<Series>& machines) { return charts_of(machines, true); }

Attachments heat_maps(const Result& result, const Vocabulary& vocabulary) {
  Attachments maps;
  std::map<std::string, std::size_t> indices;
  for (const auto& metric : result.metrics) {
    if (!metric.on.is_pair()) continue;
    const auto [index, is_new] = indices.try_emplace(metric.id, maps.size());
    if (is_new) {
      maps.push_back({label_of(metric) + ", by pair",
                      "Blank cells were not measured.",
                      {{"kind", "matrix"},
                       {"bar", axis_data(label_of(metric), display_unit(metric), AxisScale::linear)},
                       {"is_round_trip", vocabulary.spec_of(metric.id).is_round_trip}}});
    }
    const auto ends = metric.on.ends();
    maps[index->second].drawing["cells"].push_back({ends[0], ends[1], metric.figure.value});
  }
  return maps;
}

}  // namespace hwlimits
