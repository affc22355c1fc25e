#include "workloads/arrays.hpp"

#include <gtest/gtest.h>

namespace hwlimits {
namespace {

TEST(Arrays, AReaderGetsItsOwnSliceFirstAndNeverOneFromAnotherNode) {
  Cpus owners;
  for (int id = 0; id < 8; ++id) owners.push_back({.id = id, .core = id});
  for (auto& cpu : owners) cpu.numa_node = cpu.id / 4;
  using Shares = std::vector<std::vector<std::size_t>>;
  EXPECT_EQ(share_out(owners, {owners[6]}, 8), Shares({{6, 4, 5, 7}}));
  EXPECT_EQ(share_out(owners, {owners[1], owners[0], owners[5]}, 2), Shares({{1, 2}, {0, 3}, {5, 4}}));
}

}  // namespace
}  // namespace hwlimits
