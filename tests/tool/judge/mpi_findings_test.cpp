#include <gtest/gtest.h>

#include "judge/rules/rules.hpp"

namespace hwlimits {
namespace {

std::string cause_of(Fields seen) {
  seen.insert({{"size", 4096.0}, {"ratio", 3.0}});
  Result result;
  result.curves.push_back(
      {.id = "mpi.step.1", .on = host, .conditions = seen, .points = {{4095, {.value = 1}}, {4096, {.value = 3}}}});
  return text_in(findings_for(result).at(0).evidence, "cause");
}

TEST(Steps, EachCauseNeedsItsExperiment) {
  EXPECT_EQ(cause_of({{"starts_waiting", true}}), "eager_limit");
  EXPECT_EQ(cause_of({{"reused_ratio", 1.03}, {"faults_below", 0}, {"faults_above", 8192}}), "allocation");
  EXPECT_EQ(cause_of({{"reused_ratio", 1.03}, {"faults_below", 0}, {"faults_above", 0}}), "unexplained");
  EXPECT_EQ(cause_of({{"reused_ratio", 2.9}, {"copy_share", 0.01}, {"faults_above", 8192}}), "protocol");
  EXPECT_EQ(cause_of({{"copy_share", 0.9}}), "unexplained");
  EXPECT_EQ(cause_of({{"gradual", true}, {"rotating_ratio", 1.1}}), "cache");
  EXPECT_EQ(cause_of({{"gradual", true}, {"rotating_ratio", 2.8}}), "unexplained");
}

}  // namespace
}  // namespace hwlimits
