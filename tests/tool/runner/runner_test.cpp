#include <gtest/gtest.h>

#include "result/result_json.hpp"
#include "runner/inventory.hpp"
#include "runner/plan.hpp"
#include "runner/schedule.hpp"

namespace hwlimits {
namespace {

/// Of at most six, each planned at one second, within a budget of six.
StepState after_passes(unsigned passes, double each) {
  return {.plan = {.seconds = 1, .repeat_seconds = 1},
          .most_passes = 6,
          .budget = 6,
          .passes = passes,
          .seconds = passes * each};
}

bool is_due_alone(const StepState& step) { return is_due(step, {step}); }

TEST(Schedule, AStepGetsThreePassesHoweverSlowAndMoreOnlyWithinTheBudget) {
  EXPECT_TRUE(is_due_alone(after_passes(2, 50)));
  EXPECT_FALSE(is_due_alone(after_passes(3, 50)));
  EXPECT_TRUE(is_due_alone(after_passes(3, 1.4)));
  EXPECT_FALSE(is_due_alone(after_passes(3, 1.6)));
}

TEST(Schedule, StepsOfOneScopeShareTheBudgetButANegligibleOneGoesOn) {
  const StepState step = after_passes(3, 1);
  StepState slow = after_passes(3, 2);
  EXPECT_FALSE(is_due(step, {step, slow}));
  EXPECT_TRUE(is_due(after_passes(3, 0.05), {after_passes(3, 0.05), slow}));
  slow.scope = Scope::ranks;
  EXPECT_TRUE(is_due(step, {step, slow}));
}

TEST(Schedule, AStepEndsWithItsLastPassOrItsFailure) {
  EXPECT_TRUE(is_due_alone(after_passes(5, 0.1)));
  EXPECT_FALSE(is_due_alone(after_passes(6, 0.1)));
  StepState failed = after_passes(1, 0.1);
  failed.has_ended = true;
  EXPECT_FALSE(is_due_alone(failed));
}

TEST(Schedule, ThePlanExpectsWhatTheRunWouldDo) {
  StepState step = after_passes(0, 0);
  step.budget = 9;
  const auto ends = expected_ends({step, step});
  EXPECT_EQ(ends.at(0).passes, 5);
  EXPECT_EQ(ends.at(1).passes, 4);
}

TEST(Schedule, ASharpStepLeavesItsTimeToTheOthers) {
  StepState blunt = after_passes(3, 1);
  blunt.budget = 9;
  StepState sharp = blunt;
  sharp.is_sharp = true;
  const auto ends = expected_ends({sharp, blunt});
  EXPECT_EQ(ends.at(0).passes, 3);
  EXPECT_EQ(ends.at(1).passes, 6);
}

TEST(Schedule, BriefPassesTakeAFifthOfTheBudgetAtMost) {
  StepState step = after_passes(1, 1);
  EXPECT_FALSE(is_due_briefly(step, {step}));
  step.wants_brief_pass = true;
  step.brief_seconds = 1.1;
  EXPECT_TRUE(is_due_briefly(step, {step}));
  step.brief_seconds = 1.3;
  EXPECT_FALSE(is_due_briefly(step, {step}));
}

TEST(Schedule, ALongLoadWaitsForEveryOtherPass) {
  const StepState load{.plan = {.seconds = 60}, .is_long_load = true};
  EXPECT_FALSE(is_due(load, {load, after_passes(2, 1)}));
  EXPECT_TRUE(is_due(load, {load, after_passes(7, 1)}));
}

std::vector<Step> steps_with(const std::vector<Fact>& facts) {
  std::vector<Entry> entries(2);
  entries[0].description.id = "on-host";
  entries[1].description.id = "on-cards";
  entries[1].description.scope = Scope::each_device;
  Result inventory;
  inventory.facts = facts;
  return plan_steps(entries, {.devices = {"cuda:0", "cuda:1"}}, inventory);
}

TEST(Plan, EachCardGetsAStepOfItsOwn) {
  const auto steps = steps_with({{"gpu.name", Place("cuda:0"), "a"}, {"gpu.name", Place("cuda:1"), "b"}});
  ASSERT_EQ(steps.size(), 3);
  EXPECT_TRUE(steps[0].options.devices.empty());
  EXPECT_EQ(steps[2].title(), "on-cards on cuda:1");
  EXPECT_EQ(steps[2].options.devices, std::vector<std::string>{"cuda:1"});
  EXPECT_EQ(steps[2].obstacle(), "");
}

TEST(Plan, NoCardIsASkipAndACrashedProbeAFault) {
  const Step skipped = steps_with({{"gpu.absent_reason", host, "no driver"}}).at(1);
  EXPECT_EQ(skipped.obstacle(), "no driver");
  EXPECT_EQ(skipped.entry.fault, "");
  EXPECT_EQ(steps_with({{"gpu.probe_fault", host, "it crashed"}}).at(1).entry.fault, "it crashed");
}

TEST(ChildOutput, AResultIsFoundAmongADriversRemarks) {
  const Result result = new_result("box", {"1", "c", {"run"}});
  EXPECT_EQ(result_in("{warning}\n" + to_json(result) + "goodbye\n", "child"), result);
  EXPECT_THROW(result_in("hello\n", "child"), Error);
}

}  // namespace
}  // namespace hwlimits
