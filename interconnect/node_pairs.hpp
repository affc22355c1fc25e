// Which pairs of NUMA nodes to measure. They grow as the square of the nodes, and most are alike.
#pragma once

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "machine/topology.hpp"

namespace hwlimits {

struct NumaPair {
  int from;
  int to;
  auto operator<=>(const NumaPair&) const = default;
};

/// Every node's own memory, since one bad module shows only there. Of the other pairs, up to `each` of every kind,
/// evenly spread. Pairs are of a kind if they agree in the firmware's distance, in staying within a socket, and in
/// whether the far node has CPUs. `sources` are the nodes that do.
inline std::set<NumaPair> sample_pairs(const std::vector<NumaNode>& nodes, const std::set<int>& sources,
                                       std::size_t each) {
  std::set<NumaPair> chosen;
  std::map<std::tuple<std::uint64_t, bool, bool>, std::vector<NumaPair>> kinds;
  // By offset first, so that neighbours in a list have different nodes at both ends.
  for (std::size_t offset = 0; offset < nodes.size(); ++offset) {
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const NumaNode& from = nodes[i];
      const NumaNode& to = nodes[(i + offset) % nodes.size()];
      if (!sources.contains(from.id)) continue;
      const std::uint64_t distance = from.distances.contains(to.id) ? from.distances.at(to.id) : 0;
      if (offset == 0) {
        chosen.insert({from.id, to.id});
      } else {
        kinds[{distance, from.package == to.package, sources.contains(to.id)}].push_back({from.id, to.id});
      }
    }
  }
  for (const auto& [kind, pairs] : kinds) {
    const std::size_t count = std::min(each, pairs.size());
    for (std::size_t i = 0; i < count; ++i) chosen.insert(pairs[i * pairs.size() / count]);
  }
  return chosen;
}

}  // namespace hwlimits
