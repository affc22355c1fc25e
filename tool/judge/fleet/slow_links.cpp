// Single links that fall behind the others of their tier.
#include <fmt/format.h>

#include "analysis/dips.hpp"
#include "analysis/statistics.hpp"
#include "judge/fleet/fabric.hpp"

namespace hwlimits {
namespace {

/// Five flows that share one uplink each lose this much, and fixed routes seldom put more on one.
constexpr double most_lost_to_congestion = 0.8;
/// More slow links between switches than both of these are congestion, since cables seldom fail by the dozen.
constexpr std::size_t most_bad_cables = 12;
constexpr double most_share_of_bad_cables = 0.02;
/// The share of healthy fabrics in which one link may be a suspect by every metric at once.
constexpr double most_coincidences = 0.02;

/// Links that should be alike.
struct LinkClass {
  std::pair<std::size_t, std::size_t> kinds;
  std::size_t tier = 0;
  /// The switch in which they meet, above the lowest tier.
  std::uint32_t parent = 0;
  /// The switches with slow uplinks that they pass.
  std::vector<std::pair<std::size_t, std::uint32_t>> slow_uplinks{};
  auto operator<=>(const LinkClass&) const = default;
};

struct SlowLink {
  const LinkFigure* figure;
  Norm norm;
  /// So many links of its class are slow that flows must have shared an uplink.
  bool is_congested = false;

  double loss() const { return norm.loss(figure->value()); }
};

/// The figures that are over ten times worse than every other link of their two nodes, each with the norm of those.
/// No adapter or switch explains that, and it takes no class of peers to see it.
std::map<const LinkFigure*, Norm> outliers_in(const LinkFigureSet& set, std::size_t nodes) {
  const auto figures_of = set.by_node(nodes);
  const auto is_worse = [&](const LinkFigure* a, const LinkFigure* b) {
    return set.is_latency() ? a->value() > b->value() : a->value() < b->value();
  };
  std::map<const LinkFigure*, Norm> outliers;
  for (const auto& own : figures_of) {
    if (own.empty()) continue;
    const LinkFigure* worst = *std::ranges::min_element(own, is_worse);
    auto others = figures_of[worst->from];
    others.insert(others.end(), figures_of[worst->to].begin(), figures_of[worst->to].end());
    const auto is_same_link = [&](const LinkFigure* figure) {
      return std::minmax(figure->from, figure->to) == std::minmax(worst->from, worst->to);
    };
    if (std::ranges::all_of(figures_of[worst->from], is_same_link) ||
        std::ranges::all_of(figures_of[worst->to], is_same_link))
      continue;
    std::erase_if(others, is_same_link);
    // Nearer links alone cannot tell a slow link from a slow tier.
    if (std::ranges::none_of(others, [&](const LinkFigure* figure) { return figure->tier >= worst->tier; }))
      continue;
    const Norm next_worst{.typical = (*std::ranges::min_element(others, is_worse))->value(),
                          .better = set.metric.better};
    if (!(next_worst.typical > 0)) continue;
    for (const auto* way : figures_of[worst->from]) {
      if (!is_same_link(way) || next_worst.loss(way->value()) <= 1 - least_speed_of_any_tier) continue;
      std::vector<double> values;
      for (const auto* figure : others) values.push_back(figure->value());
      outliers[way] = norm_among(values, {set.metric.better, 1, set.metric.least_difference, false});
    }
  }
  return outliers;
}

class SlowLinkFinder {
 public:
  SlowLinkFinder(const Fabric& fabric, const LinkFigureSet& set, const Explained& explained, FleetVerdict& verdict)
      : fabric_(fabric), set_(set), explained_(explained), verdict_(verdict) {}

  /// Returns how many links are slow.
  std::size_t find(std::map<NodePair, LinkFault>& faults, std::map<NodePair, LinkFault>& suspects) {
    std::map<LinkClass, std::vector<const LinkFigure*>> classes;
    for (const auto& figure : set_.figures) {
      if (!explained_.has_adapter_of(figure)) classes[class_of(figure)].push_back(&figure);
    }
    std::erase_if(classes, [](const auto& entry) { return entry.second.size() < min_peers; });
    for (const auto& [kind, figures] : classes) examine(kind, figures);
    take_out_slow_cables();
    const auto outliers = outliers_in(set_, fabric_.names.size());
    for (const auto& [figure, norm] : outliers) {
      const bool was_examined = !explained_.has_adapter_of(*figure) && classes.contains(class_of(*figure));
      if (!was_examined) slow_.push_back({figure, norm});
    }

    std::map<NodePair, std::vector<SlowLink>> by_link;
    for (const auto& slow : slow_) by_link[fabric_.names_of(*slow.figure)].push_back(slow);
    std::vector<double> losses;
    for (const auto& [pair, ways] : by_link) losses.push_back(std::max(ways.front().loss(), ways.back().loss()));
    const Dips dips(losses, set_.figures.size(), set_.is_latency() ? gross_for_link_latency : gross_for_figures);
    for (const auto& [pair, ways] : by_link) {
      // One disturbance can slow both directions, but not in a fabric that is calm everywhere else.
      const bool agree = ways.size() > 1 && by_link.size() <= 2;
      const bool is_fault =
          agree || std::any_of(ways.begin(), ways.end(), [&](const SlowLink& slow) { return lasts(slow, dips); });
      LinkFault& fault = (is_fault ? faults : suspects).try_emplace(pair, LinkFault{pair}).first->second;
      for (const auto& slow : ways) {
        const std::size_t count = slow.figure->readings->count;
        const Place on =
            Place::pair(Place::node(fabric_.names[slow.figure->from]), Place::node(fabric_.names[slow.figure->to]));
        fault.slow.push_back({set_.metric, on, "", slow.figure->value(), slow.norm, count});
        fault.stands_out |= outliers.contains(slow.figure);
        if (count < (slow.loss() < most_lost_to_congestion ? 3 : 2)) verdict_.links_to_repeat.insert(pair);
      }
    }
    return by_link.size();
  }

 private:
  LinkClass class_of(const LinkFigure& figure) const {
    LinkClass kind{fabric_.kinds_of(figure), figure.tier};
    if (figure.tier > 0) kind.parent = fabric_.switches.switch_of(figure.from, figure.tier);
    for (std::size_t tier = 0; tier < figure.tier; ++tier) {
      for (const auto node : {figure.from, figure.to}) {
        const std::pair uplink(tier, fabric_.switches.switch_of(node, tier));
        if (explained_.uplinks.contains(uplink)) kind.slow_uplinks.push_back(uplink);
      }
    }
    std::sort(kind.slow_uplinks.begin(), kind.slow_uplinks.end());
    return kind;
  }

  void examine(const LinkClass& kind, const std::vector<const LinkFigure*>& figures) {
    std::vector<double> values;
    for (const auto* figure : figures) values.push_back(figure->value());
    // Between switches a few links are faster than the rest whenever they have an uplink to themselves.
    const bool prefers_fast_group = kind.tier == 0 && !set_.is_latency();
    const Norm norm = norm_among(
        values, {set_.metric.better, fabric_.comparisons, set_.metric.least_difference, prefers_fast_group});
    if (!(norm.typical > 0)) return;
    const std::size_t first = slow_.size();
    for (const auto* figure : figures) {
      if (norm.is_slow(*figure->readings) && set_.matters(figure->value(), norm)) slow_.push_back({figure, norm});
    }
    const std::size_t count = slow_.size() - first;
    const bool is_congested =
        kind.tier > 0 && count > most_bad_cables &&
        static_cast<double>(count) > most_share_of_bad_cables * static_cast<double>(figures.size());
    for (std::size_t i = first; i < slow_.size(); ++i) slow_[i].is_congested = is_congested;
  }

  /// Where most links between two switches are slow, the way between those is, as in a mesh of switches.
  void take_out_slow_cables() {
    const auto cell_of = [&](const LinkFigure& figure) -> NumberPair {
      return std::minmax({fabric_.switches.switch_of(figure.from, 0), fabric_.switches.switch_of(figure.to, 0)});
    };
    std::map<NumberPair, std::vector<SlowLink>> cells;
    for (const auto& slow : slow_) {
      if (slow.figure->tier > 0) cells[cell_of(*slow.figure)].push_back(slow);
    }
    std::erase_if(cells, [](const auto& cell) { return cell.second.size() < 2 * min_peers; });
    if (cells.empty()) return;
    std::map<NumberPair, std::size_t> totals;
    for (const auto& figure : set_.figures) {
      if (cells.contains(cell_of(figure)) && !explained_.has_adapter_of(figure)) ++totals[cell_of(figure)];
    }
    std::erase_if(cells, [&](const auto& cell) { return 4 * cell.second.size() < 3 * totals[cell.first]; });
    std::erase_if(slow_, [&](const SlowLink& slow) { return cells.contains(cell_of(*slow.figure)); });
    for (const auto& [cell, links] : cells) {
      std::vector<double> values;
      for (const auto& slow : links) values.push_back(slow.figure->value());
      verdict_.bad_paths.push_back(
          fmt::format("{} and {} reach each other badly, so look at the cables between their switches: {} is {} "
                      "against a typical {}",
                      fabric_.nodes_under(cell.first, 0), fabric_.nodes_under(cell.second, 0), set_.metric.id,
                      format_quantity(median(values), set_.metric.unit),
                      format_quantity(links.front().norm.typical, set_.metric.unit)));
    }
  }

  static bool lasts(const SlowLink& slow, const Dips& dips) {
    const Readings& readings = *slow.figure->readings;
    // The job takes the third measurement with the fabric otherwise idle.
    if (readings.count > 2) return true;
    if (slow.is_congested) return slow.loss() > most_lost_to_congestion;
    return dips.is_gross(slow.loss()) ||
           (readings.count == 2 && slow.norm.shortfall(readings.best) > slow.norm.threshold);
  }

  const Fabric& fabric_;
  const LinkFigureSet& set_;
  const Explained& explained_;
  FleetVerdict& verdict_;
  std::vector<SlowLink> slow_;
};

}  // namespace

std::map<NodePair, LinkFault> find_slow_links(const Fabric& fabric, const Explained& explained,
                                              FleetVerdict& verdict) {
  std::map<NodePair, LinkFault> faults;
  std::map<NodePair, LinkFault> suspects;
  // How many links would be suspects by every metric at once, by chance.
  double coincidences = 1;
  for (const auto& set : fabric.sets) {
    const auto slow = static_cast<double>(SlowLinkFinder(fabric, set, explained, verdict).find(faults, suspects));
    coincidences *= &set == &fabric.sets.front() ? slow : slow / static_cast<double>(set.figures.size());
  }
  for (auto& [pair, suspect] : suspects) {
    // Latency and bandwidth are measured apart, so each bears the other out.
    const bool agree =
        suspect.slow.front().metric.id != suspect.slow.back().metric.id && coincidences < most_coincidences;
    if (agree || faults.contains(pair)) {
      auto& slow = faults.try_emplace(pair, LinkFault{pair}).first->second.slow;
      slow.insert(slow.end(), suspect.slow.begin(), suspect.slow.end());
    } else {
      verdict.suspect_links.push_back(std::move(suspect));
    }
  }
  return faults;
}

}  // namespace hwlimits
