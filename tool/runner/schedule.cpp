#include "runner/schedule.hpp"

#include <algorithm>

#include "judge/passes.hpp"

namespace hwlimits {
namespace {

/// Beyond the planned ones, for figures whose passes were disturbed.
constexpr unsigned spare_passes = 2;
/// Nothing is gained by leaving out a pass that is this short.
constexpr double cheap_seconds = 0.35;

double next_seconds(const StepState& step) {
  if (step.passes == 0) return step.plan.seconds;
  return step.passes == 1 ? step.plan.repeat_seconds : step.last_seconds;
}

bool has_cheap_pass_left(const StepState& step) {
  return step.passes < step.plan.passes && next_seconds(step) < cheap_seconds;
}

bool wants_pass(const StepState& step) {
  if (step.passes == 0) return true;
  if (step.has_ended || step.plan.passes == 1 || step.passes >= step.plan.passes + spare_passes) return false;
  return has_cheap_pass_left(step) || !step.is_settled;
}

/// A costly benchmark's passes beyond the fewest, and all spare ones, are taken only while the repeated benchmarks
/// together keep to their planned time.
bool has_time_for(const StepState& step, const std::vector<StepState>& all) {
  if (step.passes < min_passes || has_cheap_pass_left(step)) return true;
  double seconds_left = 0;
  for (const auto& other : all) {
    if (other.plan.passes > 1) seconds_left += other.plan.total_seconds() - other.seconds;
  }
  return next_seconds(step) < seconds_left;
}

}  // namespace

bool is_due(const StepState& step, const std::vector<StepState>& all) {
  const auto goes_on = [&](const StepState& one) { return wants_pass(one) && has_time_for(one, all); };
  const auto comes_first = [&](const StepState& one) { return !one.is_long_load && goes_on(one); };
  if (step.is_long_load && std::any_of(all.begin(), all.end(), comes_first)) return false;
  return goes_on(step);
}

}  // namespace hwlimits
