#include "runner/schedule.hpp"

#include <algorithm>

#include "judge/pooling.hpp"

namespace hwlimits {
namespace {

/// Nothing is gained by leaving out the passes of a step that takes less in all.
constexpr double negligible_seconds = 0.3;
/// Of the budget, the most that brief passes take.
constexpr double brief_share = 0.2;

/// The plan's, at the pace that the step has kept so far.
double next_seconds(const StepState& step) {
  const double planned = step.plan.seconds_of(step.passes);
  const double pace = planned > 0 ? step.seconds / planned : 1;
  return pace * (step.plan.seconds_of(step.passes + 1) - planned);
}

/// By the repeated steps of its scope.
double spent_beside(const StepState& step, const std::vector<StepState>& all, double StepState::*part) {
  double seconds = 0;
  for (const auto& other : all) {
    if (other.most_passes > 1 && other.scope == step.scope) seconds += other.*part;
  }
  return seconds;
}

double budget_left(const StepState& step, const std::vector<StepState>& all) {
  return step.budget - spent_beside(step, all, &StepState::seconds) -
         spent_beside(step, all, &StepState::brief_seconds);
}

bool goes_on(const StepState& step, const std::vector<StepState>& all) {
  if (step.passes == 0) return true;
  if (step.has_ended || step.is_sharp || step.passes >= step.most_passes) return false;
  if (step.seconds_left && next_seconds(step) > *step.seconds_left) return false;
  if (step.passes < min_passes || step.seconds + next_seconds(step) < negligible_seconds) return true;
  return next_seconds(step) <= budget_left(step, all);
}

}  // namespace

bool is_due(const StepState& step, const std::vector<StepState>& all) {
  const auto comes_first = [&](const StepState& one) { return !one.is_long_load && goes_on(one, all); };
  if (step.is_long_load && std::any_of(all.begin(), all.end(), comes_first)) return false;
  return goes_on(step, all);
}

bool is_due_briefly(const StepState& step, const std::vector<StepState>& all) {
  if (step.has_ended || step.most_passes == 1 || !step.wants_brief_pass) return false;
  if (step.seconds_left && step.plan.repeat_seconds > *step.seconds_left) return false;
  return spent_beside(step, all, &StepState::brief_seconds) < brief_share * step.budget &&
         step.plan.repeat_seconds < budget_left(step, all);
}

std::vector<StepState> expected_ends(std::vector<StepState> steps) {
  const auto due = [&](const StepState& step) { return is_due(step, steps); };
  while (std::any_of(steps.begin(), steps.end(), due)) {
    for (auto& step : steps) {
      if (!due(step)) continue;
      step.seconds += next_seconds(step);
      ++step.passes;
    }
  }
  return steps;
}

}  // namespace hwlimits
