#include "runner/measure.hpp"

#include <iostream>

#include "judge/findings/findings.hpp"
#include "machine/presence.hpp"
#include "machine/process.hpp"
#include "runner/measurement.hpp"
#include "runner/progress.hpp"

namespace hwlimits {
namespace {

class Run {
 public:
  explicit Run(const RunPlan& plan) : result(plan.inventory), inventory_(plan.inventory), progress_(plan.steps) {
    for (const auto& step : plan.steps) {
      measurements_.emplace_back(step, plan.topology, plan.timeout);
      states_.push_back(measurements_.back().state());
    }
    result.complete = plan.steps.empty();
  }

  /// One pass of each step that is due.
  void take_round(unsigned round, const std::function<void(const Result&)>& save) {
    double repeating_seconds = 0;
    for (std::size_t i = 0; i < measurements_.size() && stop_signal() == 0; ++i) {
      if (!is_due(states_[i], states_)) continue;
      Measurement& measurement = measurements_[i];
      note_other_runs();
      progress_.begin(i, states_[i].passes + 1);
      measurement.run_pass(shared_, [&] { progress_.tick(); });
      if (!measurement.begun()) break;
      states_[i] = measurement.state();
      if (states_[i].passes > 1) repeating_seconds += states_[i].last_seconds;

      result = pooled();
      result.findings = findings_for(result);
      if (save) save(result);
      progress_.end(measurement.run());
    }
    progress_.end_pass(round, repeating_seconds);
    progress_.clear();
  }

  Result result;

 private:
  void note_other_runs() {
    if (inventory_.fact("run.concurrent") != nullptr || !presence_.has_company()) return;
    inventory_.set({"run.concurrent", host, "yes"});
    progress_.clear();
    std::cerr << "Warning: another hwlimits is measuring this machine, and the two runs disturb each other\n";
  }

  Result pooled() const {
    Result all = inventory_;
    for (const auto& measurement : measurements_) measurement.add_to(all);
    all.complete =
        std::none_of(states_.begin(), states_.end(), [&](const auto& one) { return is_due(one, states_); });
    return all;
  }

  Result inventory_;
  std::vector<Measurement> measurements_;
  std::vector<StepState> states_;
  Progress progress_;
  SharedState shared_;
  Presence presence_;
};

}  // namespace

Result measure(const RunPlan& plan, const std::function<void(const Result&)>& save) {
  Run run(plan);
  for (unsigned round = 1; !run.result.complete && stop_signal() == 0; ++round) run.take_round(round, save);
  return run.result;
}

}  // namespace hwlimits
