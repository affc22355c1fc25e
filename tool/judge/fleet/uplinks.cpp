// Holds the links between switches to what their two nodes reach on their own switches. That shows one switch with
// slow uplinks, and a whole tier that is slower than any tree is built to be.
#include <fmt/format.h>

#include <cmath>

#include "analysis/statistics.hpp"
#include "judge/fleet/fabric.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// One dead uplink of four costs a switch a quarter. Its mean must lose most of that, by five standard errors, and
/// even its upper quartile half of it, over enough links for a mean.
constexpr double most_mean_of_slow_switch = 0.8;
constexpr double most_quartile_of_slow_switch = 0.87;
constexpr double least_standard_errors = 5;
constexpr double fewest_crossings = min_samples;

struct Crossing {
  const LinkFigure* figure;
  /// What its nodes reach on their own switches.
  double base;
  /// 1 where the way between the switches costs nothing that matters.
  double speed;
};

/// Links that should be alike: they meet in one switch, and join the same kinds of node.
struct CrossingKey {
  std::size_t tier;
  std::uint32_t parent;
  std::pair<std::size_t, std::size_t> kinds;
  auto operator<=>(const CrossingKey&) const = default;
};

std::map<CrossingKey, std::vector<Crossing>> crossings_in(const Fabric& fabric, const LinkFigureSet& set,
                                                          const Explained& explained) {
  std::map<CrossingKey, std::vector<Crossing>> crossings;
  for (const auto& figure : set.figures) {
    const BestLink& from = set.best_links[figure.from];
    const BestLink& to = set.best_links[figure.to];
    if (figure.tier == 0 || from.tier > 0 || to.tier > 0 || explained.has_adapter_of(figure)) continue;
    const double base = set.is_latency() ? std::max(*from.value, *to.value) : std::min(*from.value, *to.value);
    // Each tier may add this much latency: the slowest Ethernet switches of clusters take about 1 µs, and a tier
    // adds two.
    const double allowed = base + static_cast<double>(figure.tier) * std::max(2e-6, base);
    const double speed = set.is_latency() ? allowed / figure.value() : figure.value() / base;
    const CrossingKey key{figure.tier, fabric.switches.switch_of(figure.from, figure.tier),
                          fabric.kinds_of(figure)};
    if (base > 0) crossings[key].push_back({&figure, base, std::min(1.0, speed)});
  }
  return crossings;
}

template <class Read>
double median_over(const std::vector<Crossing>& crossings, Read read) {
  std::vector<double> values;
  std::transform(crossings.begin(), crossings.end(), std::back_inserter(values), read);
  return median(values);
}

double speed_of(const Crossing& crossing) { return crossing.speed; }
double figure_of_crossing(const Crossing& crossing) { return crossing.figure->value(); }
double base_of(const Crossing& crossing) { return crossing.base; }

struct SpeedSums {
  double count = 0;
  double sum = 0;
  double squares = 0;

  explicit SpeedSums(const std::vector<Crossing>& crossings) : count(static_cast<double>(crossings.size())) {
    for (const auto& crossing : crossings) {
      sum += crossing.speed;
      squares += crossing.speed * crossing.speed;
    }
  }
  SpeedSums without(const SpeedSums& part) const {
    SpeedSums rest = *this;
    rest.count -= part.count;
    rest.sum -= part.sum;
    rest.squares -= part.squares;
    return rest;
  }
  double mean() const { return sum / count; }
  double variance_of_mean() const { return std::max(0.0, squares / count - mean() * mean()) / count; }
};

class UplinkJudge {
 public:
  UplinkJudge(const Fabric& fabric, const LinkFigureSet& set, Explained& explained, FleetVerdict& verdict)
      : fabric_(fabric), set_(set), explained_(explained), verdict_(verdict) {}

  void judge() {
    // By tier and number, the speed at which links reach each switch from below.
    std::map<std::pair<std::size_t, std::uint32_t>, double> speeds;
    for (auto& [key, crossings] : crossings_in(fabric_, set_, explained_)) {
      drop_explained(key.tier, crossings);
      for (int round = 0; round < 4 && blame_switches(key.tier, crossings); ++round)
        drop_explained(key.tier, crossings);
      if (crossings.size() < min_peers) continue;
      const double speed = median_over(crossings, speed_of);
      speeds[{key.tier, key.parent}] = speed;
      double below = 1;
      for (const auto& crossing : crossings) {
        const auto child =
            speeds.find({key.tier - 1, fabric_.switches.switch_of(crossing.figure->from, key.tier - 1)});
        if (child != speeds.end()) below = std::min(below, child->second);
      }
      const bool is_slow =
          set_.is_latency() ? speed < 1 : speed < below / most_blocking || speed < least_speed_of_any_tier;
      if (is_slow && blamed_tiers_.emplace(key.tier, key.parent).second) blame_tier(key, crossings);
    }
  }

 private:
  void drop_explained(std::size_t tier, std::vector<Crossing>& crossings) const {
    std::erase_if(crossings, [&](const Crossing& crossing) {
      for (std::size_t lower = 0; lower < tier; ++lower) {
        for (const auto node : {crossing.figure->from, crossing.figure->to}) {
          if (explained_.uplinks.contains({lower, fabric_.switches.switch_of(node, lower)})) return true;
        }
      }
      return false;
    });
  }

  /// Flows that share an uplink each get a part of it, so single figures scatter widely, and means are compared.
  bool blame_switches(std::size_t tier, const std::vector<Crossing>& crossings) {
    std::map<std::uint32_t, std::vector<Crossing>> by_switch;
    for (const auto& crossing : crossings) {
      for (const auto node : {crossing.figure->from, crossing.figure->to})
        by_switch[fabric_.switches.switch_of(node, tier - 1)].push_back(crossing);
    }
    if (by_switch.size() < 3) return false;
    std::vector<double> sizes(fabric_.names.size());
    for (const auto number : fabric_.switches.tiers[tier - 1]) ++sizes[number];
    std::vector<double> siblings;
    for (const auto& entry : by_switch) siblings.push_back(sizes[entry.first]);
    const double usual_size = median(siblings);

    const SpeedSums all(crossings);
    bool has_blamed = false;
    for (auto& [number, own] : by_switch) {
      const SpeedSums its(own);
      const SpeedSums others = all.without(its);
      // A fuller switch shares its uplinks among more nodes.
      const double expected = others.mean() * std::min(1.0, usual_size / sizes[number]);
      if (std::min(its.count, others.count) < fewest_crossings || its.mean() > most_mean_of_slow_switch * expected)
        continue;
      if (expected - its.mean() <
          least_standard_errors * std::sqrt(its.variance_of_mean() + others.variance_of_mean()))
        continue;
      // The switch at the far end of slow links has fast ones too.
      std::sort(own.begin(), own.end(), [](const Crossing& a, const Crossing& b) { return a.speed < b.speed; });
      if (own[own.size() * 3 / 4].speed > most_quartile_of_slow_switch * expected) continue;
      blame_switch(tier - 1, number, own, crossings);
      has_blamed = true;
    }
    return has_blamed;
  }

  void blame_switch(std::size_t tier, std::uint32_t number, const std::vector<Crossing>& own,
                    std::vector<Crossing> others) {
    std::erase_if(others, [&](const Crossing& crossing) {
      return fabric_.switches.switch_of(crossing.figure->from, tier) == number ||
             fabric_.switches.switch_of(crossing.figure->to, tier) == number;
    });
    explained_.uplinks.emplace(tier, number);
    verdict_.bad_paths.push_back(fmt::format(
        "{} reach each other well and the other nodes badly, so look at their switch's uplinks: {} is {}, against "
        "{} between the other switches",
        fabric_.nodes_under(number, tier), set_.metric.id, quantity(median_over(own, figure_of_crossing)),
        quantity(median_over(others, figure_of_crossing))));
  }

  void blame_tier(const CrossingKey& key, const std::vector<Crossing>& crossings) {
    std::set<std::uint32_t> numbers;
    for (const auto& crossing : crossings) {
      for (const auto node : {crossing.figure->from, crossing.figure->to})
        numbers.insert(fabric_.switches.switch_of(node, key.tier - 1));
    }
    std::vector<std::string> sets;
    for (const auto number : numbers)
      sets.push_back(sets.size() < 4 ? fabric_.nodes_under(number, key.tier - 1) : "");
    const double value = median_over(crossings, figure_of_crossing);
    const double base = median_over(crossings, base_of);
    const std::string ratio =
        set_.is_latency() ? "" : fmt::format(", or {}, where up to 3:1 is normal", blocking_text(base / value));
    verdict_.bad_paths.push_back(
        fmt::format("The links between switches are slow, so look at the uplinks of {}: {} is {} between them, "
                    "against {} on one switch{}",
                    first_few(sets, 4), set_.metric.id, quantity(value), quantity(base), ratio));
  }

  std::string quantity(double value) const { return format_quantity(value, set_.metric.unit); }

  const Fabric& fabric_;
  const LinkFigureSet& set_;
  Explained& explained_;
  FleetVerdict& verdict_;
  std::set<std::pair<std::size_t, std::uint32_t>> blamed_tiers_;
};

}  // namespace

void judge_uplinks(const Fabric& fabric, Explained& explained, FleetVerdict& verdict) {
  for (const auto& set : fabric.sets) UplinkJudge(fabric, set, explained, verdict).judge();
}

}  // namespace hwlimits
