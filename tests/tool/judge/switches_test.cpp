#include "judge/fleet/switches.hpp"

#include <gtest/gtest.h>

#include <functional>

namespace hwlimits {
namespace {

Switches switches_by(std::uint32_t nodes, const std::function<double(std::uint32_t, std::uint32_t)>& length) {
  std::vector<Distance> distances;
  for (std::uint32_t a = 0; a < nodes; ++a) {
    for (std::uint32_t b = a + 1; b < nodes; ++b) distances.push_back({a, b, length(a, b) + 0.001 * ((a + b) % 7)});
  }
  return infer_switches(nodes, distances, {0.1, 0.1});
}

TEST(Switches, LikeLinksAreOneSwitch) {
  EXPECT_EQ(switches_by(12, [](auto, auto) { return 1.0; }).tier_of(0, 11), 0);
}

TEST(Switches, EachStepInLatencyIsATierWhateverTheNodesOrder) {
  const Switches found =
      switches_by(24, [](auto a, auto b) { return 1 + 0.5 * (a % 4 != b % 4) + 0.7 * (a % 2 != b % 2); });
  EXPECT_EQ(found.tier_of(0, 4), 0);
  EXPECT_EQ(found.tier_of(0, 2), 1);
  EXPECT_EQ(found.tier_of(0, 1), 2);
}

TEST(Switches, ANodeThatIsFarFromAllStaysWithItsNearest) {
  const Switches found =
      switches_by(16, [](auto a, auto b) { return 1 + 0.5 * (a / 8 != b / 8) + 2.0 * (a == 0); });
  EXPECT_EQ(found.switch_of(0, 0), found.switch_of(1, 0));
  EXPECT_NE(found.switch_of(0, 0), found.switch_of(8, 0));
}

TEST(Switches, SlurmsPathsNameTheTiers) {
  const Switches named = switches_named({"top.a.x", "top.a.x", "top.a.y", "top.b.z"});
  EXPECT_EQ(named.tier_of(0, 1), 0);
  EXPECT_EQ(named.tier_of(0, 2), 1);
  EXPECT_EQ(named.tier_of(0, 3), 2);
}

}  // namespace
}  // namespace hwlimits
