#include <gtest/gtest.h>

#include "judge/rules/rules.hpp"

namespace hwlimits {
namespace {

Metric flops_on_card(const char* id, double value, Fields conditions) {
  return {.id = id,
          .on = Place("cuda:0"),
          .figure = {value, value, value},
          .unit = unit::flops,
          .conditions = std::move(conditions)};
}

std::string said_of_card(const std::vector<Metric>& metrics, const std::string& id) {
  Result result;
  result.set({"gpu.name", Place("cuda:0"), "A card"});
  result.metrics.assign(metrics.begin(), metrics.end());
  std::string messages;
  for (const Finding& finding : findings_for(result)) messages += finding.id == id ? finding.message : "";
  return messages;
}

TEST(MatrixFindings, ARealProductIsExplainedByItsClockAndPower) {
  const Metric roof = flops_on_card("gpu.flops.matrix.bf16", 900e12, {{"clock", 1.65e9}});
  Metric gemm =
      flops_on_card("gpu.gemm.bf16", 720e12, {{"clock", 1.48e9}, {"power", 698.4}, {"power_limit", 700.0}});
  gemm.limit = 800e12;
  EXPECT_EQ(
      said_of_card({roof, gemm}, "gpu.gemm.gap"),
      "A real BF16 matrix product reaches 720 TFLOP/s, or 80% of the matrix roof. The card held 1.48 GHz for it "
      "and 1.65 GHz for the roof. It drew 698 W of the 700 W allowed. At its own clock it reaches 90% of the "
      "limit.");
  EXPECT_EQ(said_of_card({roof, flops_on_card("gpu.gemm.bf16", 720e12, {})}, "gpu.gemm.gap"),
            "A real BF16 matrix product reaches 720 TFLOP/s, or 80% of the matrix roof.");
  EXPECT_EQ(
      said_of_card({flops_on_card("gpu.flops.matrix.bf16", 1, {{"lower_bound", true}}), gemm}, "gpu.gemm.gap"), "");
}

TEST(MatrixFindings, OnlyTheTypesThatAreLowerBoundsAreNamed) {
  const Metric fp8 =
      flops_on_card("gpu.flops.matrix.fp8", 1, {{"lower_bound", true}, {"instruction", "mma.sync.m16n8k32"}});
  EXPECT_EQ(said_of_card({flops_on_card("gpu.flops.matrix.fp16", 1, {}), fp8}, "gpu.matrix.lower_bound"),
            "The kernel uses mma.sync, and this card has a faster instruction. So these are lower bounds: "
            "gpu.flops.matrix.fp8.");
}

}  // namespace
}  // namespace hwlimits
