// A cluster's page: its verdict, its links by pair, and how each metric spreads over the nodes.
#include <algorithm>
#include <set>

#include "render/figure_text.hpp"
#include "report/pages.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// A map has no more cells along a side, and a chart no more rows.
constexpr std::size_t most_cells = 125;
constexpr std::size_t most_strips = 14;
constexpr std::size_t most_details = 8;

std::size_t divided_up(std::size_t count, std::size_t by) { return (count + by - 1) / by; }

/// With more nodes than cells, a cell shows its worst link, since an average would hide the one that matters.
Attachments link_maps(const Fleet& fleet, const FleetVerdict& verdict) {
  std::vector<std::string> names;
  std::vector<std::size_t> switch_ends;
  for (const auto& nodes : verdict.fabric.switches) {
    append(names, nodes);
    switch_ends.push_back(names.size());
  }
  std::map<std::string, std::size_t> numbers;
  for (const auto& name : names) numbers.emplace(name, numbers.size());
  const auto positions = list_of(fleet.link_nodes, [&](const std::string& node) { return numbers[node]; });
  Json ringed = Json::array();
  for (const auto& link : verdict.bad_links) {
    if (numbers.contains(link.nodes.first) && numbers.contains(link.nodes.second))
      ringed.push_back({numbers.at(link.nodes.first), numbers.at(link.nodes.second)});
  }
  Json at_fault = Json::array();
  for (const auto& [node, fault] : verdict.bad_nodes) {
    const auto is_of_fabric = [](const NamedFault& one) {
      return one.id.starts_with("mpi.") || one.id.starts_with("net.");
    };
    if (numbers.contains(node) && std::ranges::any_of(fault.others, is_of_fabric))
      at_fault.push_back(numbers.at(node));
  }
  const std::size_t per_cell = divided_up(names.size(), most_cells);
  std::string caption =
      switch_ends.size() > 1 ? "Nodes are in the order of their switches, each a square on the diagonal. " : "";
  caption +=
      "Pale blue is normal, red is slow, and white was not measured. A bad node is a labelled stripe; bad links "
      "are ringed.";
  if (per_cell > 1)
    caption += fmt::format(" Each cell shows the worst link between {0} nodes and {0} others.", per_cell);

  Attachments maps;
  for (const auto& [id, link] : fleet.links) {
    const MetricSpec& spec = fleet.vocabulary.spec_of(id);
    maps.push_back(
        {label_of(spec) + ", by pair",
         caption,
         {{"kind", "link_map"},
          {"nodes", names},
          {"per_cell", per_cell},
          {"switch_ends", switch_ends},
          {"ringed", ringed},
          {"at_fault", at_fault},
          {"bar", axis_data(label_of(spec), link.spec.unit, AxisScale::linear)},
          {"lower_is_better", link.spec.better == Better::lower},
          {"is_round_trip", spec.is_round_trip},
          {"sources", list_of(link.readings, [&](const auto& one) { return positions[one.first.first]; })},
          {"targets", list_of(link.readings, [&](const auto& one) { return positions[one.first.second]; })},
          {"values", list_of(link.readings, [](const auto& one) { return one.second.best; })}}});
  }
  return maps;
}

Attachments shared_disk_charts(const Fleet& fleet) {
  Result all;
  for (const auto& metric : fleet.whole) all.metrics.push_back(metric.second);
  for (const auto& curve : fleet.whole_curves) all.curves.push_back(curve.second);
  return curve_charts({{&all, host}});
}

bool is_of_cards(const Spread& spread) { return spread.on.ends().front().is_gpu(); }

/// Draws one group of like nodes.
class GroupCharts {
 public:
  GroupCharts(const FleetVerdict& verdict, std::size_t group)
      : verdict_(verdict), nodes_(verdict.groups[group].nodes) {
    std::ranges::sort(nodes_, natural_less);
    for (const auto& node : nodes_) ranks_.emplace(node, ranks_.size());
    for (const auto& spread : verdict.spreads) {
      if (spread.group != group) continue;
      spreads_.push_back(&spread);
      // All cards, and all pairs of cards, share their metric's row.
      const std::string name = is_of_cards(spread) ? spread.metric.id : name_of_spread(spread);
      const auto row = std::ranges::find(rows_, name, &Strip::first);
      (row != rows_.end() ? *row : rows_.emplace_back(name, std::vector<const Spread*>{}))
          .second.push_back(&spread);
    }
  }

  Attachments charts() const {
    Attachments charts = card_grid();
    append(charts, details());
    const std::size_t parts = divided_up(rows_.size(), most_strips);
    for (std::size_t part = 0; part < parts; ++part) {
      Json drawing{{"kind", "strips"}};
      for (std::size_t row = part * rows_.size() / parts; row < (part + 1) * rows_.size() / parts; ++row)
        drawing["rows"].push_back(strip_data(rows_[row]));
      charts.push_back({"Spread across the nodes" + (parts > 1 ? fmt::format(", {} of {}", part + 1, parts) : ""),
                        "Each dot is a node, or one of its cards. One beyond 100% is drawn at 100%.", drawing});
    }
    return charts;
  }

  Table table() const {
    Table table{{"Figure", "Typical", "Spread", "Threshold"}};
    for (const auto& row : rows_) {
      const Spread& spread = *middle_of(row);
      const char* middle = spread.on.is_pair() ? "middle pair" : "middle card";
      const std::string place = row.second.size() > 1 && is_of_cards(spread) ? middle : spread.on.text();
      table.add({label_of(spread.metric) + (spread.on == host ? "" : ", " + place),
                 format_quantity(spread.norm.typical, display_unit(spread.metric)),
                 fmt::format("{:.1f}%", 100 * spread.norm.spread), format_percent(spread.norm.threshold)});
    }
    return table;
  }

 private:
  using Strip = std::pair<std::string, std::vector<const Spread*>>;

  static std::string name_of_spread(const Spread& spread) {
    return spread.metric.id + (spread.on == host ? "" : " " + spread.on.text());
  }

  static const Spread* middle_of(Strip row) {
    std::ranges::sort(row.second, {}, [](const Spread* spread) { return spread->norm.typical; });
    return row.second[row.second.size() / 2];
  }

  /// Gives "fault", "suspect" or "sound".
  const char* state_of(const std::string& node, const Spread& spread) const {
    const auto has_it = [&](const auto& by_node) {
      const auto is_it = [&](const Slowness& slow) {
        return slow.metric.id == spread.metric.id && slow.on == spread.on;
      };
      return by_node.contains(node) && std::ranges::any_of(by_node.at(node).slow, is_it);
    };
    if (has_it(verdict_.bad_nodes)) return "fault";
    return has_it(verdict_.suspects) ? "suspect" : "sound";
  }

  Json strip_data(const Strip& row) const {
    Json data{{"name", row.first}, {"threshold", middle_of(row)->norm.threshold}};
    for (const Spread* spread : row.second) {
      for (const auto& [node, value] : spread->values)
        data[state_of(*node, *spread)].push_back(-spread->norm.shortfall(value));
    }
    return data;
  }

  /// Draws the metrics that most nodes are at fault in, node by node.
  Attachments details() const {
    std::multimap<std::size_t, std::pair<std::string, Attachment>, std::greater<>> by_faults;
    for (const Spread* spread : spreads_) {
      const Norm& norm = spread->norm;
      Json drawing{
          {"kind", "along_nodes"},
          {"y", axis_data(label_of(spread->metric), display_unit(spread->metric), AxisScale::linear)},
          {"threshold", norm.typical * (norm.better == Better::lower ? 1 + norm.threshold : 1 - norm.threshold)}};
      std::vector<std::string> at_fault;
      for (const auto& [node, value] : spread->values) {
        const bool is_bad = state_of(*node, *spread) == std::string_view("fault");
        drawing["points"].push_back({ranks_.at(*node), value, is_bad});
        if (is_bad) at_fault.push_back(*node);
      }
      if (at_fault.empty()) continue;
      drawing["nodes"] = nodes_;
      std::ranges::sort(at_fault, natural_less);
      by_faults.emplace(
          at_fault.size(),
          std::pair{
              spread->metric.id,
              Attachment{name_of_spread(*spread) + " by node",
                         "Past the dashed threshold and at fault: " + first_few(at_fault, 12) + ".", drawing}});
    }
    Attachments charts;
    // A fault of all cards would otherwise fill every chart.
    std::set<std::string> drawn;
    for (const auto& [faults, chart] : by_faults) {
      if (charts.size() < most_details && drawn.insert(chart.first).second) charts.push_back(chart.second);
    }
    return charts;
  }

  /// Gives each node's and card's loss in its worst figure. A link counts for both its cards.
  Attachments card_grid() const {
    std::map<std::pair<std::size_t, Place>, double> losses;
    std::set<std::tuple<std::size_t, Place, std::string>> marks;
    for (const Spread* spread : spreads_) {
      for (const auto& card : is_of_cards(*spread) ? spread->on.ends() : std::vector<Place>{}) {
        for (const auto& [node, value] : spread->values) {
          // Figures that scatter widely would otherwise darken every card.
          const double loss = spread->norm.loss(value);
          double& worst = losses[{ranks_.at(*node), card}];
          worst = std::max(worst, loss > 3 * spread->norm.spread ? loss : 0);
          if (const std::string state = state_of(*node, *spread); state != "sound")
            marks.emplace(ranks_.at(*node), card, state);
        }
      }
    }
    if (losses.empty()) return {};
    std::set<std::size_t> at_fault;
    for (const auto& [node, fault] : verdict_.bad_nodes) {
      const auto is_of_gpus = [](const NamedFault& one) { return one.id.starts_with("gpu.") || one.on.is_gpu(); };
      if (ranks_.contains(node) && std::ranges::any_of(fault.others, is_of_gpus)) at_fault.insert(ranks_.at(node));
    }
    for (const auto& [rank, card, state] : marks) {
      if (state == "fault") at_fault.insert(rank);
    }
    const std::size_t per_row = divided_up(nodes_.size(), most_cells);
    const auto loss_data = [](const auto& cell) { return Json{cell.first.first, cell.first.second, cell.second}; };
    return {{"Nodes by GPUs",
             "Each cell is a card, against the same card of the other nodes. Pale blue is normal, red is slow, and "
             "white is missing. A "
             "cross is at fault, and a dot is a suspect." +
                 (per_row > 1 ? fmt::format(" Each row shows the worst of {} nodes.", per_row) : ""),
             {{"kind", "card_grid"},
              {"nodes", nodes_},
              {"per_row", per_row},
              {"at_fault", at_fault},
              {"losses", list_of(losses, loss_data)},
              {"marks", marks}}}};
  }

  const FleetVerdict& verdict_;
  std::vector<std::string> nodes_;
  std::map<std::string, std::size_t> ranks_;
  std::vector<const Spread*> spreads_;
  std::vector<Strip> rows_;
};

}  // namespace

Page fleet_page(const Fleet& fleet, const FleetVerdict& verdict) {
  Document document = fleet_document(fleet, verdict, 200);
  const std::string dates = fleet_dates(verdict);
  document.title = "Cluster acceptance";
  document.about = {dotted({counted(fleet.nodes.size(), "node"), dates.empty() ? "" : "measured " + dates})};
  document.add({"Link maps"}, link_maps(fleet, verdict));
  document.add({"All nodes at once"}, shared_disk_charts(fleet));
  for (std::size_t index = 0; index < verdict.groups.size(); ++index) {
    const Group& group = verdict.groups[index];
    const GroupCharts charts(verdict, index);
    document.add({fmt::format("{} of {}", counted(group.nodes.size(), "node"), group.hardware), 2,
                  verdict.groups.size() == 1 ? "Figures" : fmt::format("Group {}", index + 1)},
                 Paragraph{format_hostlist(group.nodes)});
    document.add(charts.charts());
    document.add(charts.table());
  }
  return {document, dotted({document.title, document.about.front()})};
}

}  // namespace hwlimits
