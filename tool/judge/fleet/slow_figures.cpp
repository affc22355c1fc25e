#include "judge/fleet/slow_figures.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/dips.hpp"
#include "analysis/statistics.hpp"
#include "judge/facts.hpp"
#include "judge/fleet/fleet_rules.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// How many healthy nodes of a group chance may get blamed, by each rule.
constexpr double chance_blames = 0.01;

/// The sets of figures that one fault would slow together, the narrowest first.
std::vector<std::string> families_of(const std::string& id, const Place& on) {
  auto ends = texts_of(on.ends());
  std::sort(ends.begin(), ends.end());
  const std::string place = join(ends, " ");
  const auto part = id.find('.');
  const auto stem = part == std::string::npos ? part : id.find('.', part + 1);
  std::vector<std::string> families{"stem " + id.substr(0, stem) + " " + place, "node"};
  if (on != host) families.push_back("metric " + id);
  for (const auto& end : ends) families.push_back("part " + id.substr(0, part) + " " + end);
  return families;
}

double loss_of(const SlowFigure* figure) { return figure->slow.norm.loss(figure->slow.value); }

bool is_within_threshold(const Slowness& slow) { return slow.norm.shortfall(slow.value) <= slow.norm.threshold; }

/// `chance` is that of one measurement's dipping so far, and `figures` are all that might have.
bool repeats_beyond_chance(const SlowFigure& figure, double chance, std::size_t figures) {
  if (figure.slow.measurements < 2) return false;
  // Only dips beyond the threshold are counted, and the shallower ones are more.
  const double again = is_within_threshold(figure.slow) ? 3 * chance : chance;
  const double expected = static_cast<double>(figures) * chance * std::pow(again, figure.slow.measurements - 1);
  if (figure.slow.measurements == 2) {
    // Two that come out alike are taken at their word, unless chance alone would give several. Just past the
    // threshold, where dips crowd, any two are alike.
    const bool is_deep = figure.slow.norm.shortfall(figure.slow.value) > 1.5 * figure.slow.norm.threshold;
    return expected < (figure.is_repeatable && is_deep ? 3 : chance_blames);
  }
  // The job measures no fourth time. Three dips come out alike once in ten.
  return expected < 5 * chance_blames * (figure.is_repeatable ? 10 : 1);
}

/// Fixed routes put two flows on an uplink where a typical link between switches has it to itself.
constexpr double least_share_of_tier = 0.5;

/// Whether switches that give less than one does explain a figure that was taken with partners. They do not where
/// it is slower than they are, or where a sound node on its own switch was among the partners.
bool is_held_back_by_tree(const NodeReadings& own, const FigureColumn& column, const Norm& norm, const Fleet& fleet,
                          const FabricShape& fabric) {
  if (!fleet.has_extra(*own.node, column.metric.id)) return false;
  double thinnest = 1;
  for (const auto& tier : fabric.tiers) {
    const auto nearest = fabric.tiers.front().bandwidth;
    if (tier.bandwidth && nearest) thinnest = std::min(thinnest, *tier.bandwidth / *nearest);
  }
  const auto neighbours =
      std::ranges::find_if(fabric.switches, [&](const auto& nodes) { return contains(nodes, *own.node); });
  if (neighbours == fabric.switches.end() || thinnest >= 0.8 ||
      1 - norm.loss(own.readings.best) < least_share_of_tier * thinnest)
    return false;
  const auto is_sound_neighbour = [&](const std::string& node) {
    return contains(*neighbours, node) && std::ranges::any_of(column.nodes, [&](const NodeReadings& other) {
             return *other.node == node && !norm.is_slow(other.readings);
           });
  };
  return std::ranges::all_of(fleet.extras.at(*own.node).metrics, [&](const Metric& metric) {
    if (metric.id != column.metric.id) return true;
    const std::string best = text_in(metric.conditions, "partner");
    return !best.empty() && !contains(*neighbours, best) &&
           std::ranges::none_of(split(text_in(metric.conditions, "partners"), ','), is_sound_neighbour);
  });
}

using Families = std::map<std::pair<const std::string*, std::string>, std::vector<SlowFigure*>>;

/// Those that are no known fault, and that no closely related figure joins.
std::set<const SlowFigure*> lone_figures(const Families& families) {
  std::set<const SlowFigure*> lone;
  for (const auto& [key, members] : families) {
    if (key.second.starts_with("stem ") && members.size() == 1 && !members.front()->is_fault)
      lone.insert(members.front());
  }
  return lone;
}

}  // namespace

std::string SlowFigures::excuse_of(const NodeReadings& own, const FigureColumn& column, const Norm& norm,
                                   bool are_bounds) const {
  const auto& results = fleet_.nodes.at(*own.node);
  if (verdict_.stale.contains(*own.node)) return "slow, but its result is stale";
  if (std::all_of(results.begin(), results.end(), was_shared))
    return "slow, but the job had only a part of the node";
  if (norm.shortfall(own.allowing_disturbance) <= norm.threshold / 2)
    return "slow, but disturbed while it was measured; measure it again when it is idle";
  if (own.is_lower_bound && !are_bounds)
    return fmt::format("slow, but its {} is only a lower bound", column.metric.id);
  // Two modules on a channel run slower than one.
  const bool has_more_ram = group_.ram_size > 0 && results.front().fact_number("ram.size") > 1.1 * group_.ram_size;
  if (has_more_ram && column.metric.id.starts_with("ram.")) return "its RAM is slow, but larger than its peers'";
  return {};
}

void SlowFigures::examine(const Place& on, const FigureColumn& column, const Norm& norm) {
  figures_ += column.nodes.size();
  for (const auto& family : families_of(column.metric.id, on)) ++family_sizes_[family];
  const std::size_t bounds =
      std::count_if(column.nodes.begin(), column.nodes.end(), [](const auto& own) { return own.is_lower_bound; });
  // Where most figures are lower bounds, they are alike, and a slow one is slow.
  const bool are_bounds = 2 * bounds > column.nodes.size();

  const std::size_t first = found_.size();
  std::vector<double> values;
  for (const auto& own : column.nodes) {
    const Readings& readings = own.readings;
    measurements_ += readings.count;
    if (norm.shortfall(readings.worst) <= norm.threshold || readings.best < column.metric.harmless_below) continue;
    if (is_held_back_by_tree(own, column, norm, fleet_, verdict_.fabric)) continue;
    if (!norm.is_slow(readings)) {
      if (readings.best == readings.worst) continue;
      verdict_.cleared.insert(*own.node);
      known_dips_.push_back(norm.loss(readings.worst));
    } else if (const auto excuse = excuse_of(own, column, norm, are_bounds); !excuse.empty()) {
      verdict_.doubt(excuse, *own.node);
      if (readings.count == 1) verdict_.nodes_to_repeat[*own.node].insert(column.benchmark);
    } else {
      const double scatter = std::abs(readings.worst - readings.best) / norm.typical;
      found_.push_back({own.node,
                        {column.metric, on, column.benchmark, readings.best, norm, readings.count,
                         pci_address_at(on, fleet_.result_of(*own.node))},
                        scatter <= std::max(0.02, 4 * norm.spread)});
      values.push_back(readings.best);
    }
  }
  const auto group_loss = slow_group_in(values, column.nodes.size(), norm);
  for (std::size_t i = first; i < found_.size(); ++i)
    found_[i].is_fault = group_loss && loss_of(&found_[i]) >= *group_loss;
}

bool SlowFigures::mark_faults() {
  Families families;
  for (auto& figure : found_) {
    for (auto& family : families_of(figure.slow.metric.id, figure.slow.on))
      families[{figure.node, std::move(family)}].push_back(&figure);
  }
  const auto lone = lone_figures(families);
  std::vector<double> losses = known_dips_;
  std::transform(lone.begin(), lone.end(), std::back_inserter(losses), loss_of);
  const Dips dips(losses, measurements_);

  bool has_marked = false;
  const auto mark = [&](SlowFigure* figure) { has_marked = !std::exchange(figure->is_fault, true) || has_marked; };
  for (auto& figure : found_) {
    const double chance = dips.chance_of(loss_of(&figure), lone.count(&figure));
    if (dips.is_gross(loss_of(&figure)) || repeats_beyond_chance(figure, chance, figures_)) mark(&figure);
  }

  const std::size_t several =
      std::count_if(family_sizes_.begin(), family_sizes_.end(), [](const auto& size) { return size.second > 1; });
  const auto trials = static_cast<double>(several * group_.nodes.size());
  for (auto& [key, members] : families) {
    std::sort(members.begin(), members.end(), [](auto* a, auto* b) { return loss_of(a) > loss_of(b); });
    for (; members.size() > 1; members.pop_back()) {
      const std::size_t own =
          std::count_if(members.begin(), members.end(), [&](auto* one) { return lone.contains(one); });
      const double chance = dips.chance_of(loss_of(members.back()), own);
      if (trials * binomial_tail(members.size(), std::max(members.size(), family_sizes_.at(key.second)), chance) >=
          chance_blames)
        continue;
      std::for_each(members.begin(), members.end(), mark);
      break;
    }
  }
  return has_marked;
}

std::vector<SlowFigure> SlowFigures::settle() {
  // Each fault that is found is one dip fewer, which makes the others less likely.
  for (int round = 0; round < 3 && mark_faults(); ++round) {
  }
  std::erase_if(found_, [](const SlowFigure& figure) {
    return !figure.is_fault && figure.slow.measurements > 2 && is_within_threshold(figure.slow);
  });
  for (const auto& figure : found_) {
    const bool is_mild = loss_of(&figure) < 0.5;
    if (figure.slow.measurements < (is_mild || !figure.is_fault ? 3 : 2))
      verdict_.nodes_to_repeat[*figure.node].insert(figure.slow.benchmark);
  }
  return std::move(found_);
}

}  // namespace hwlimits
