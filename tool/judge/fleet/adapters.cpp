// A link is as slow as the slower of its two adapters. So an adapter is judged by its best links, on its own
// switch, against the links between sound nodes.
#include <fmt/format.h>

#include "judge/fleet/fabric.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

class AdapterJudge {
 public:
  AdapterJudge(const Fabric& fabric, const LinkFigureSet& set)
      : fabric_(fabric),
        set_(set),
        is_sound_(fabric.names.size(), true),
        figures_of_(set.by_node(fabric.names.size())) {
    find_sound_nodes();
    find_norms();
  }

  /// Empty where the adapter is sound.
  std::string fault_of(std::uint32_t node) const {
    std::string fault = fault_in(node, figures_of_[node], "links", true);
    if (set_.metric.is_round_trip) return fault;
    for (const bool sends : {true, false}) {
      auto one_way = figures_of_[node];
      std::erase_if(one_way, [&](const LinkFigure* figure) { return (figure->from == node) != sends; });
      if (fault.empty()) fault = fault_in(node, one_way, sends ? "outgoing links" : "incoming links", false);
    }
    return fault;
  }

  const std::vector<const LinkFigure*>& figures_of(std::uint32_t node) const { return figures_of_[node]; }

 private:
  using Figures = std::vector<const LinkFigure*>;

  /// The fast group among like nodes, however many the slow ones are.
  void find_sound_nodes() {
    std::map<std::pair<std::size_t, std::size_t>, std::vector<std::uint32_t>> alike;
    for (std::uint32_t node = 0; node < is_sound_.size(); ++node) {
      if (set_.best_links[node].value) alike[{fabric_.kinds[node], set_.best_links[node].tier}].push_back(node);
    }
    for (const auto& [key, nodes] : alike) {
      if (nodes.size() < min_peers) continue;
      std::vector<double> values;
      for (const auto node : nodes) values.push_back(*set_.best_links[node].value);
      const Norm norm = norm_among(values, {set_.metric.better, nodes.size(), set_.metric.least_difference / 2});
      for (const auto node : nodes) {
        const double value = *set_.best_links[node].value;
        is_sound_[node] = norm.shortfall(value) <= norm.threshold || !set_.matters(value, norm);
      }
    }
  }

  void find_norms() {
    std::map<Key, std::vector<double>> values;
    for (const auto& figure : set_.figures) {
      if (is_sound_[figure.from] && is_sound_[figure.to])
        values[{fabric_.kinds_of(figure), figure.tier}].push_back(figure.value());
    }
    for (const auto& [key, some] : values) {
      if (some.size() < 3) continue;
      const Norm norm =
          norm_among(some, {set_.metric.better, fabric_.names.size(), set_.metric.least_difference, false});
      if (norm.typical > 0) norms_[key] = norm;
    }
  }

  const Norm* norm_for(const LinkFigure& figure) const {
    const auto found = norms_.find({fabric_.kinds_of(figure), figure.tier});
    return found == norms_.end() ? nullptr : &found->second;
  }

  static std::size_t partners_in(std::uint32_t node, const Figures& figures) {
    std::vector<std::uint32_t> partners;
    for (const auto* figure : figures) partners.push_back(figure->from + figure->to - node);
    sort_and_dedupe(partners);
    return partners.size();
  }

  /// Those of the lowest tiers that give it two partners.
  Figures nearest_of(std::uint32_t node, const Figures& figures) const {
    Figures nearest;
    for (std::size_t tier = 0; tier <= fabric_.switches.tiers.size() && partners_in(node, nearest) < 2; ++tier) {
      std::copy_if(figures.begin(), figures.end(), std::back_inserter(nearest),
                   [&](const LinkFigure* figure) { return figure->tier == tier && norm_for(*figure) != nullptr; });
    }
    return nearest;
  }

  std::string fault_in(std::uint32_t node, const Figures& figures, const char* noun, bool are_all) const {
    const Figures nearest = nearest_of(node, figures);
    Figures judged = nearest;
    std::erase_if(judged, [&](const LinkFigure* figure) { return !is_sound_[figure->from + figure->to - node]; });
    // Where all its neighbours are slow too, it is still slow if no link at all is fast.
    if (are_all && partners_in(node, judged) < 2) judged = nearest;
    if (partners_in(node, judged) < (are_all ? 2 : 3)) return {};

    std::vector<std::pair<double, const LinkFigure*>> by_shortfall;
    for (const auto* figure : judged)
      by_shortfall.emplace_back(norm_for(*figure)->shortfall(figure->value()), figure);
    std::sort(by_shortfall.begin(), by_shortfall.end());
    const auto [shortfall, typical] = by_shortfall[(by_shortfall.size() - 1) / 2];
    const Norm& norm = *norm_for(*typical);
    if (shortfall <= norm.threshold) return {};

    std::vector<double> values;
    for (const auto* figure : figures) values.push_back(figure->value());
    const double best = set_.best_among(values);
    if (norm.shortfall(best) <= norm.threshold / 2 || !set_.matters(best, norm)) return {};
    return fmt::format("Its adapter or cable is slow: {} is {} at best on its {} {}, against a typical {}",
                       set_.metric.id, format_quantity(best, set_.metric.unit), partners_in(node, figures), noun,
                       format_quantity(norm.typical, set_.metric.unit));
  }

  /// The kinds of its two nodes, and its tier.
  using Key = std::pair<std::pair<std::size_t, std::size_t>, std::size_t>;

  const Fabric& fabric_;
  const LinkFigureSet& set_;
  std::vector<bool> is_sound_;
  std::vector<Figures> figures_of_;
  std::map<Key, Norm> norms_;
};

}  // namespace

void judge_adapters(const Fabric& fabric, Explained& explained, FleetVerdict& verdict) {
  for (const auto& set : fabric.sets) {
    const AdapterJudge judge(fabric, set);
    for (std::uint32_t node = 0; node < fabric.names.size(); ++node) {
      const std::string fault = judge.fault_of(node);
      if (fault.empty()) continue;
      explained.adapters[node] = true;
      verdict.blame(fabric.names[node], {set.metric.id, fault});
      for (const auto* figure : judge.figures_of(node)) {
        if (figure->readings->count == 1) verdict.links_to_repeat.insert(fabric.names_of(*figure));
      }
    }
  }
}

}  // namespace hwlimits
