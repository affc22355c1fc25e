#include "judge/fleet/switches.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <unordered_map>

#include "analysis/statistics.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// A set's number for each node.
using NodeSets = std::vector<std::uint32_t>;

constexpr std::size_t most_tiers = 4;

std::vector<std::size_t> sizes_of(const NodeSets& sets) {
  std::vector<std::size_t> sizes(sets.size());
  for (const auto set : sets) ++sizes[set];
  return sizes;
}

/// Where the lowest crowd ends among the sorted lengths. Its lower half gives its width, since noise only
/// lengthens.
double end_of_lowest_level(std::span<const Distance> sorted, std::size_t nodes, TierTolerance least) {
  // A few links that are shorter than all others make no tier.
  std::size_t count = std::min(sorted.size(), 2 * (nodes / 40) + 1);
  double limit = 0;
  for (int round = 0; round < 50; ++round) {
    const double centre = sorted[count / 2].length;
    const double sigma = (centre - sorted[count / 4].length) / sigmas_for_tail(0.25);
    limit = centre + std::max({least.absolute, least.relative * centre, 3 * sigma});
    const std::size_t within = std::partition_point(sorted.begin(), sorted.end(),
                                                    [&](const Distance& one) { return one.length <= limit; }) -
                               sorted.begin();
    if (std::exchange(count, within) == within) break;
  }
  return limit;
}

/// Joins two sets where at least half of the links between them are short, so that no one link decides.
class SetMerger {
 public:
  SetMerger(const NodeSets& sets, const std::vector<Distance>& sorted, double limit)
      : parents_(sets.size()), votes_(sets.size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
    for (const auto& [a, b, length] : sorted) {
      const int vote = length <= limit ? 1 : -1;
      votes_[sets[a]][sets[b]] += vote;
      votes_[sets[b]][sets[a]] += vote;
    }
    for (const auto& [a, b, length] : sorted) {
      if (length > limit) break;
      const auto first = root_of(sets[a]);
      const auto second = root_of(sets[b]);
      if (first != second && votes_[first].at(second) >= 0) join_sets(first, second);
    }
  }

  std::uint32_t root_of(std::uint32_t set) {
    while (parents_[set] != set) set = parents_[set] = parents_[parents_[set]];
    return set;
  }

 private:
  void join_sets(std::uint32_t kept, std::uint32_t joined) {
    if (votes_[kept].size() < votes_[joined].size()) std::swap(kept, joined);
    parents_[joined] = kept;
    for (const auto& [other, vote] : std::exchange(votes_[joined], {})) {
      votes_[other].erase(joined);
      if (other == kept) continue;
      votes_[kept][other] += vote;
      votes_[other][kept] += vote;
    }
  }

  std::vector<std::uint32_t> parents_;
  /// Between two sets, the short links less the long ones.
  std::vector<std::unordered_map<std::uint32_t, int>> votes_;
};

/// Short links that are strewn between the sets are scatter, and no tier.
bool explains_short_links(const NodeSets& sets, const std::vector<Distance>& sorted, double limit) {
  std::size_t short_links = 0;
  std::size_t inside = 0;
  for (; short_links < sorted.size() && sorted[short_links].length <= limit; ++short_links)
    inside += sets[sorted[short_links].a] == sets[sorted[short_links].b] ? 1 : 0;
  return 10 * inside >= 7 * short_links;
}

/// Whether it leaves two sets of several nodes, and above the lowest tier has also joined two such.
bool is_tier(const NodeSets& merged, const NodeSets& before, bool is_lowest) {
  const auto count_sets = [](const NodeSets& sets) {
    const auto sizes = sizes_of(sets);
    return std::count_if(sizes.begin(), sizes.end(), [](std::size_t size) { return size > 1; });
  };
  if (count_sets(merged) < 2) return false;
  const auto sizes = sizes_of(before);
  std::map<std::uint32_t, std::set<std::uint32_t>> children;
  for (std::size_t node = 0; node < before.size(); ++node) {
    if (sizes[before[node]] > 1) children[merged[node]].insert(before[node]);
  }
  return is_lowest ||
         std::any_of(children.begin(), children.end(), [](const auto& set) { return set.second.size() > 1; });
}

}  // namespace

std::size_t Switches::tier_of(std::uint32_t a, std::uint32_t b) const {
  std::size_t tier = 0;
  while (switch_of(a, tier) != switch_of(b, tier)) ++tier;
  return tier;
}

// A node with a slow adapter is farther from its own switch's nodes, and by as much from all others. One that has
// a switch to itself is no farther from the others than any node is.
void attach_strays(Switches& switches, const std::vector<Distance>& distances) {
  const NodeSets sets = switches.tiers.front();
  const auto sizes = sizes_of(sets);
  std::vector<double> inner;
  std::map<std::uint32_t, std::vector<double>> outward;
  std::map<std::uint32_t, std::map<std::uint32_t, std::vector<double>>> from_strays;
  for (const auto& link : distances) {
    if (sets[link.a] == sets[link.b]) inner.push_back(link.length);
    for (const auto& [from, to] : {std::pair(link.a, link.b), std::pair(link.b, link.a)}) {
      if (sets[from] == sets[to] || sizes[sets[to]] < 2) continue;
      (sizes[sets[from]] < 2 ? from_strays[from][sets[to]] : outward[sets[from]]).push_back(link.length);
    }
  }
  if (inner.empty()) return;
  const double inner_length = median(inner);
  for (const auto& [stray, lengths] : from_strays) {
    std::vector<std::pair<double, std::uint32_t>> by_length;
    for (const auto& [set, some] : lengths) by_length.emplace_back(median(some), set);
    const auto [length, nearest] = *std::min_element(by_length.begin(), by_length.end());
    std::vector<double> others;
    for (const auto& [set, some] : lengths) {
      if (set != nearest) append(others, some);
    }
    const bool is_well_known = lengths.at(nearest).size() >= std::max<std::size_t>(2, sizes[nearest] / 2);
    if (!is_well_known || others.empty() || !outward.contains(nearest)) continue;
    const double outer_length = median(outward.at(nearest));
    const bool is_as_near_as_members = length - inner_length < (outer_length - inner_length) / 4;
    const bool is_late_to_all = median(others) - outer_length >= (length - inner_length) / 2;
    if (!is_as_near_as_members && !is_late_to_all) continue;
    const auto neighbour = std::find(sets.begin(), sets.end(), nearest) - sets.begin();
    for (auto& tier : switches.tiers) tier[stray] = tier[neighbour];
  }
}

Switches infer_switches(std::size_t nodes, std::vector<Distance> distances, TierTolerance tolerance) {
  std::stable_sort(distances.begin(), distances.end(),
                   [](const auto& x, const auto& y) { return x.length < y.length; });
  Switches switches;
  NodeSets sets(nodes);
  std::iota(sets.begin(), sets.end(), 0);
  double limit = 0;
  for (int attempt = 0; attempt < 8 && switches.tiers.size() + 1 < most_tiers; ++attempt) {
    const auto longer = std::partition_point(distances.begin(), distances.end(),
                                             [&](const Distance& one) { return one.length <= limit; });
    if (longer == distances.end()) break;
    limit = end_of_lowest_level({longer, distances.end()}, nodes, tolerance);
    if (limit >= distances.back().length) break;

    SetMerger merger(sets, distances, limit);
    NodeSets merged;
    for (const auto set : sets) merged.push_back(merger.root_of(set));
    if (!explains_short_links(merged, distances, limit) || !is_tier(merged, sets, switches.tiers.empty())) continue;
    switches.tiers.push_back(merged);
    if (switches.tiers.size() == 1) attach_strays(switches, distances);
    sets = switches.tiers.back();
    std::erase_if(distances, [&](const Distance& one) { return sets[one.a] == sets[one.b]; });
  }
  return switches;
}

Switches switches_named(const std::vector<std::string>& paths) {
  std::vector<std::vector<std::string>> names;
  for (const auto& path : paths) names.push_back(split(path, '.'));
  Switches switches;
  for (std::size_t tier = 0; tier + 1 < most_tiers; ++tier) {
    std::map<std::string, std::uint32_t> numbers;
    NodeSets sets;
    for (std::uint32_t node = 0; node < names.size(); ++node) {
      const auto& own = names[node];
      sets.push_back(
          own.empty()
              ? node
              : numbers.try_emplace(own[own.size() - 1 - std::min(tier, own.size() - 1)], node).first->second);
    }
    if (numbers.size() > 1 && (switches.tiers.empty() || sets != switches.tiers.back()))
      switches.tiers.push_back(sets);
  }
  return switches;
}

}  // namespace hwlimits
