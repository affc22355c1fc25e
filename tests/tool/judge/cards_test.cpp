#include "judge/cards.hpp"

#include <gtest/gtest.h>

#include "judge/pooling.hpp"
#include "judge/rules/rules.hpp"

namespace hwlimits {
namespace {

Result cards_at(const std::vector<double>& speeds) {
  Result result;
  for (std::size_t card = 0; card < speeds.size(); ++card) {
    const Place place = Place::gpu("cuda", card);
    result.set({"gpu.name", place, "A card"});
    result.set({"gpu.kind", place, "discrete"});
    result.set({"pcie.width", place, 16});
    result.metrics.push_back(
        {"gpu.bandwidth.read", place, exactly(1e12 * speeds[card]), unit::bandwidth, Better::higher});
  }
  return result;
}

std::vector<std::size_t> odd_cards_of(const Result& result) {
  const LikeCards group = like_cards(result, Vocabulary()).at(0);
  std::vector<std::size_t> odd;
  for (std::size_t card = 0; card < group.places.size(); ++card) {
    if (group.is_odd(card)) odd.push_back(card);
  }
  return odd;
}

TEST(Cards, OnlyThoseThatAreBehindAreOdd) {
  using Cards = std::vector<std::size_t>;
  EXPECT_EQ(odd_cards_of(cards_at({1, 0.99, 1.01, 1})), Cards{});
  EXPECT_EQ(odd_cards_of(cards_at({1, 0.99, 1.5, 1, 1, 1.01, 1, 1})), Cards{});
  EXPECT_EQ(odd_cards_of(cards_at({1, 0.5, 1.01, 1})), Cards{1});
  EXPECT_EQ(odd_cards_of(cards_at({0.5, 1})), Cards{0});
  EXPECT_EQ(odd_cards_of(cards_at({1, 1, 0.5, 0.5, 0.5, 0.5})), (Cards{2, 3, 4, 5}));
}

TEST(Cards, ANarrowLinkIsOddAndAnotherModelIsNoPeer) {
  Result result = cards_at({1, 1, 1, 0.1});
  result.set({"pcie.width", Place::gpu("cuda", 1), 8});
  result.set({"gpu.name", Place::gpu("cuda", 3), "A small card"});
  EXPECT_EQ(odd_cards_of(result), std::vector<std::size_t>{1});
}

TEST(Cards, AFaultThatOnlyTheSecondRunCountedIsKept) {
  const Place card = Place::gpu("cuda", 0);
  Result first = cards_at({0.5});
  first.set({"during.gpu.remap_failed", card, 0});
  Result second = cards_at({1});
  second.set({"during.gpu.remap_failed", card, 1});
  keep_better(first, second);
  EXPECT_EQ(first.metric("gpu.bandwidth.read", card)->figure.value, 1e12);
  EXPECT_EQ(first.fact_number("during.gpu.remap_failed", card), 1);
}

TEST(KeepBetter, AWrongAnswerInTheSecondMeasurementStands) {
  Result first;
  first.benchmarks = {{.id = "cpu-flops", .on = host}};
  Result second;
  second.benchmarks = {{.id = "cpu-flops", .on = host, .status = Status::failed, .wrong_output = true}};
  keep_better(first, second);
  EXPECT_EQ(health_of(first).verdict, Verdict::fail);
}

}  // namespace
}  // namespace hwlimits
