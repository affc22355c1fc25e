#include "judge/fleet/fabric.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Published matrices of InfiniBand and RoCE scatter by up to 0.1 µs on one switch, and a tier adds 0.14 µs or
/// more.
constexpr TierTolerance latency_tolerance{1e-7, 0.08};
constexpr TierTolerance bandwidth_tolerance{0, 0.25};

std::vector<Distance> distances_in(const LinkFigureSet& set) {
  std::vector<Distance> distances;
  for (const auto& figure : set.figures) {
    const double length = set.is_latency() ? figure.value() : 1 / figure.value();
    if (std::isfinite(length)) distances.push_back({figure.from, figure.to, length});
  }
  return distances;
}

std::vector<BestLink> best_links_in(const LinkFigureSet& set, std::size_t nodes) {
  std::vector<BestLink> best(nodes, {SIZE_MAX});
  std::vector<std::vector<double>> nearest(nodes);
  std::vector<std::vector<double>> all(nodes);
  for (const auto& figure : set.figures) {
    for (const auto node : {figure.from, figure.to}) {
      all[node].push_back(figure.value());
      if (figure.tier < best[node].tier) nearest[node].clear();
      best[node].tier = std::min(best[node].tier, figure.tier);
      if (figure.tier == best[node].tier) nearest[node].push_back(figure.value());
    }
  }
  for (std::size_t node = 0; node < nodes; ++node) {
    // Its few neighbours may all be slow.
    if (!all[node].empty())
      best[node].value = set.best_among({set.best_among(nearest[node]), set.best_among(all[node])});
  }
  return best;
}

}  // namespace

std::vector<std::vector<const LinkFigure*>> LinkFigureSet::by_node(std::size_t nodes) const {
  std::vector<std::vector<const LinkFigure*>> own(nodes);
  for (const auto& figure : figures) {
    for (const auto node : {figure.from, figure.to}) own[node].push_back(&figure);
  }
  return own;
}

double LinkFigureSet::best_among(std::vector<double> values) const {
  const std::size_t lucky = std::min<std::size_t>(values.size() / 16, 3);
  const auto chosen = values.begin() + static_cast<std::ptrdiff_t>(
                                           metric.better == Better::lower ? lucky : values.size() - 1 - lucky);
  std::nth_element(values.begin(), chosen, values.end());
  return *chosen;
}

Fabric::Fabric(const Fleet& fleet, const std::vector<Group>& groups)
    : names(fleet.link_nodes), kinds(names.size()) {
  std::sort(names.begin(), names.end(), natural_less);
  std::unordered_map<std::string, std::uint32_t> numbers;
  for (const auto& name : names) numbers.emplace(name, numbers.size());
  for (std::size_t kind = 0; kind < groups.size(); ++kind) {
    for (const auto& node : groups[kind].nodes) {
      if (numbers.contains(node)) kinds[numbers.at(node)] = kind;
    }
  }
  std::vector<std::uint32_t> renumbered;
  for (const auto& node : fleet.link_nodes) renumbered.push_back(numbers.at(node));
  for (const auto& [id, link] : fleet.links) {
    LinkFigureSet& set = sets.emplace_back(LinkFigureSet{link.spec});
    set.metric.least_difference = fleet.vocabulary.spec_of(id).least_difference;
    set.metric.is_round_trip = fleet.vocabulary.spec_of(id).is_round_trip;
    set.figures.reserve(link.readings.size());
    for (const auto& [pair, readings] : link.readings)
      set.figures.push_back({renumbered[pair.first], renumbered[pair.second], 0, &readings});
    std::sort(set.figures.begin(), set.figures.end(), [](const LinkFigure& a, const LinkFigure& b) {
      return std::pair(a.from, a.to) < std::pair(b.from, b.to);
    });
    comparisons += set.figures.size();
  }
  find_switches(fleet);
  for (auto& set : sets) {
    for (auto& figure : set.figures) figure.tier = switches.tier_of(figure.from, figure.to);
    set.best_links = best_links_in(set, names.size());
  }
}

void Fabric::find_switches(const Fleet& fleet) {
  std::vector<std::string> paths;
  for (const auto& name : names)
    paths.push_back(fleet.nodes.contains(name) ? fleet.result_of(name).fact_text("slurm.switches") : "");
  const auto unnamed = static_cast<std::size_t>(std::count(paths.begin(), paths.end(), ""));
  const auto take = [&](Switches found, const char* from) {
    switches = std::move(found);
    if (!switches.tiers.empty()) source = from;
  };
  if (10 * unnamed <= names.size()) take(switches_named(paths), "slurm");
  const auto* latency = set_in(unit::seconds);
  const auto* bandwidth = set_in(unit::bandwidth);
  if (latency != nullptr && source.empty())
    take(infer_switches(names.size(), distances_in(*latency), latency_tolerance), "latency");
  // Over TCP a hop is lost in the scatter, but thin uplinks still show.
  if (bandwidth != nullptr && source.empty())
    take(infer_switches(names.size(), distances_in(*bandwidth), bandwidth_tolerance), "bandwidth");
  // By bandwidth, a slow adapter looks like a node with a switch to itself.
  if (latency != nullptr && source == "bandwidth") attach_strays(switches, distances_in(*latency));
}

const LinkFigureSet* Fabric::set_in(std::string_view base_unit) const {
  const auto found =
      std::find_if(sets.begin(), sets.end(), [&](const auto& set) { return set.metric.unit == base_unit; });
  return found == sets.end() ? nullptr : &*found;
}

std::string Fabric::nodes_under(std::uint32_t number, std::size_t tier) const {
  std::vector<std::string> under;
  for (std::uint32_t node = 0; node < names.size(); ++node) {
    if (switches.switch_of(node, tier) == number) under.push_back(names[node]);
  }
  return format_hostlist(under);
}

std::string blocking_text(double ratio) {
  return fmt::format("{:g}:1", ratio < 4 ? std::round(2 * ratio) / 2 : std::round(std::min(ratio, 1e6)));
}

}  // namespace hwlimits
