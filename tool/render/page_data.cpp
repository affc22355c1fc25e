#include "render/page_data.hpp"

#include "judge/facts.hpp"
#include "render/compare_output.hpp"
#include "render/figure_text.hpp"
#include "render/fleet_output.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::string row_title(const Row& row) {
  if (row.on == host) return label_of(row.spec);
  return (row.on == "gpu:0" ? "GPU" : row.on) + ": " + label_of(row.spec);
}

Json kernel_data(const PlacedKernel& placed) {
  const UserKernel& kernel = placed.kernel;
  const double rate = kernel.flops / kernel.seconds;
  const double intensity = kernel.bytes > 0 ? kernel.flops / kernel.bytes : 0;
  const double to_three_digits = Json::parse(fmt::format("{:.2e}", std::min(intensity, 1e300)));
  return {{"name", kernel.name},
          {"seconds", kernel.seconds},
          {"machine", placed.machine},
          {"on", placed.on},
          {"precision", placed.precision},
          {"assumed", placed.assumed},
          {"bound", placed.bound},
          {"flag", placed.flag},
          {"remark", kernel.remark},
          {"rate", rate},
          {"intensity", intensity},
          {"rate_text", rate > 0 ? format_quantity(rate, unit::flops)
                                 : format_quantity(kernel.bytes / kernel.seconds, unit::bandwidth)},
          {"intensity_text", kernel.bytes > 0 ? fmt::format("{:g}", to_three_digits) : "no bytes"},
          {"share_text", share_text(placed.share)}};
}

Json faults_data(const FleetVerdict& verdict) {
  Json faults = Json::array();
  const auto add = [&](const std::string& name, const std::vector<std::string>& lines) {
    faults.push_back({{"name", name}, {"lines", lines}});
  };
  for (const auto& name : verdict.nodes_at_fault()) {
    const NodeFault& fault = verdict.bad_nodes.at(name);
    add(name, fault_lines(fault, fault.slow.size()));
  }
  for (const auto& link : verdict.bad_links) add(link.nodes.first + " to " + link.nodes.second, fault_lines(link));
  for (const auto& path : verdict.bad_paths) add("A path", {path});
  return faults;
}

/// Three parallel lists for each metric, with the nodes numbered in their natural order.
Json link_figures(const Fleet& fleet) {
  auto names = fleet.link_nodes;
  std::sort(names.begin(), names.end(), natural_less);
  std::vector<std::size_t> position;
  for (const auto& node : fleet.link_nodes)
    position.push_back(std::lower_bound(names.begin(), names.end(), node, natural_less) - names.begin());
  Json metrics = Json::array();
  for (const auto& [id, link] : fleet.links) {
    std::vector<std::size_t> from;
    std::vector<std::size_t> to;
    std::vector<double> values;
    for (const auto& [pair, readings] : link.readings) {
      from.push_back(position[pair.first]);
      to.push_back(position[pair.second]);
      values.push_back(readings.best);
    }
    metrics.push_back({{"label", label_of(link.spec)},
                       {"unit", unit_data(link.spec.unit)},
                       {"better", name_of(link.spec.better)},
                       {"is_round_trip", fleet.vocabulary.spec_of(id).is_round_trip},
                       {"from", from},
                       {"to", to},
                       {"values", values}});
  }
  return {{"nodes", names}, {"metrics", metrics}};
}

}  // namespace

Json unit_data(const std::string& base_unit) {
  const auto scale_data = [](const Scale& scale) { return Json::array({scale.factor, scale.symbol}); };
  return {{"base", base_unit}, {"scales", list_of(printed_scales(base_unit), scale_data)}};
}

Json comparison_page_data(const Comparison& comparison) {
  Json json = comparison_json(comparison);
  for (std::size_t i = 0; i < comparison.rows.size(); ++i) {
    const Row& row = comparison.rows[i];
    Json& entry = json["metrics"][i];
    entry["title"] = row_title(row);
    entry["is_headline"] = row.spec.headline != Headline::no;
    entry["column"] = row.spec.column;
    for (std::size_t m = 0; m < row.cells.size(); ++m) {
      if (!row.cells[m]) continue;
      const Cell& cell = *row.cells[m];
      entry["values"][m]["text"] = value_text(cell.metric, row.spec);
      entry["values"][m]["interval"] = interval_text(cell.metric, row.spec);
      if (cell.ratio) entry["values"][m]["ratio_text"] = ratio_text(*cell.ratio);
    }
  }
  return json;
}

Json kernels_page_data(const std::vector<PlacedKernel>& kernels) {
  Json list = list_of(kernels, kernel_data);
  for (std::size_t i = 0; i < list.size(); ++i) list[i]["number"] = i + 1;
  return list;
}

Json fleet_page_data(const Fleet& fleet, const FleetVerdict& verdict) {
  Json json = fleet_json(fleet, verdict);
  for (std::size_t i = 0; i < verdict.spreads.size(); ++i) {
    const Spread& spread = verdict.spreads[i];
    Json& entry = json["metrics"][i];
    entry["label"] = label_of(spread.metric);
    entry["unit"] = unit_data(spread.metric.unit);
    entry["typical_text"] = format_quantity(spread.norm.typical, spread.metric.unit);
    entry["spread_text"] = fmt::format("{:.1f}%", 100 * spread.norm.spread);
    entry["threshold_text"] = format_percent(spread.norm.threshold);
    entry["values"] = list_of(spread.values, [](const auto& value) {
      return Json::array({value.first, value.second});
    });
  }
  json["faults"] = faults_data(verdict);
  json["link_figures"] = link_figures(fleet);
  return json;
}

}  // namespace hwlimits
