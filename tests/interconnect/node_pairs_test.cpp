#include "interconnect/node_pairs.hpp"

#include <gtest/gtest.h>

namespace hwlimits {
namespace {

TEST(NodePairs, EveryNodeAndEveryKindOfPairIsSampled) {
  // Two sockets of twelve nodes, and an expander without CPUs on the first.
  std::vector<NumaNode> nodes(25);
  std::set<int> sources;
  for (int id = 0; id < 25; ++id) {
    nodes[id].id = id;
    nodes[id].package = id / 12 % 2;
    if (id < 24) sources.insert(id);
  }
  std::map<std::string, std::set<int>> far_ends;
  const auto pairs = sample_pairs(nodes, sources, 3);
  for (const auto& [from, to] : pairs) {
    EXPECT_LT(from, 24);
    std::string kind = nodes[from].package == nodes[to].package ? "near" : "far";
    if (from == to) kind = "local";
    if (to == 24) kind = "expander";
    far_ends[kind].insert(to);
  }
  EXPECT_EQ(far_ends["local"].size(), 24);
  EXPECT_EQ(far_ends["near"].size(), 3);
  EXPECT_EQ(far_ends["far"].size(), 3);
  EXPECT_EQ(pairs.size(), 24 + 4 * 3);
  EXPECT_EQ(sample_pairs(nodes, sources, 1000).size(), 24 * 25);
}

}  // namespace
}  // namespace hwlimits
