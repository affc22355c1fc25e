#include "runner/measure.hpp"

#include <iostream>

#include "judge/rules/rules.hpp"
#include "machine/presence.hpp"
#include "machine/process.hpp"
#include "runner/hardware_watch.hpp"
#include "runner/pass.hpp"
#include "runner/progress.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

class Run {
 public:
  explicit Run(const RunPlan& plan)
      : result(plan.inventory),
        plan_(plan),
        inventory_(plan.inventory),
        progress_(plan.steps, plan.limit),
        watch_(plan.inventory, plan.limit) {
    for (const auto& step : plan.steps) {
      measurements_.emplace_back(step, plan.timeout, plan.limit);
      states_.push_back(measurements_.back().state());
    }
    result.complete = plan.steps.empty();
  }

  /// One pass of each step that is due.
  void take_round(const std::function<void(const Result&)>& save) {
    for (std::size_t first = 0; first < measurements_.size() && stop_signal() == 0;) {
      const std::size_t end = first + batch_around(plan_.steps, first).size();
      std::vector<std::size_t> due;
      for (std::size_t i = first; i < end; ++i) {
        if (is_due(states_[i], states_)) due.push_back(i);
      }
      if (!due.empty()) {
        take_brief_passes(first, save);
        take_pass(due, save);
      }
      first = end;
    }
    if (has_news_) publish(save);
  }

  /// Adds what the hardware's counters say of the run.
  void finish(const std::function<void(const Result&)>& save) {
    progress_.clear();
    if (result.benchmarks.empty()) return;
    watch_.set_working_cards({});
    watch_.add_to(result);
    if (save) save(result);
  }

  Result result;

 private:
  std::vector<Place> cards_of(const std::vector<std::size_t>& due) const {
    std::vector<Place> cards;
    for (const std::size_t i : due) {
      const Step& step = plan_.steps[i];
      const Scope scope = step.entry.description.scope;
      if (scope == Scope::each_device || scope == Scope::all_devices)
        append(cards, places_named(step.options.devices));
    }
    return cards;
  }

  void take_pass(std::vector<std::size_t> due, const std::function<void(const Result&)>& save) {
    note_other_runs();
    const bool is_first = states_[due.front()].passes == 0;
    progress_.begin(due.front(), states_);
    std::vector<Measurement*> batch;
    batch.reserve(due.size());
    for (const std::size_t i : due) batch.push_back(&measurements_[i]);
    watch_.set_working_cards(cards_of(due));
    run_pass(batch, plan_.topology, shared_, [&] {
      progress_.tick();
      watch_.poll();
    });

    std::erase_if(due, [&](std::size_t i) { return !measurements_[i].begun(); });
    if (due.empty()) return;
    // Of all, since the time that is left has changed for each.
    std::ranges::transform(measurements_, states_.begin(), &Measurement::state);
    for (const std::size_t i : due) progress_.end(plan_.steps[i], measurements_[i].run());
    has_news_ = true;
    // Saving takes as long as a brief pass does, so the repeats are saved round by round.
    if (is_first) publish(save);
  }

  /// Of the other steps of that one's scope.
  void take_brief_passes(std::size_t next, const std::function<void(const Result&)>& save) {
    for (std::size_t i = 0; i < measurements_.size() && stop_signal() == 0; ++i) {
      if (i == next || states_[i].scope != states_[next].scope || !is_due_briefly(states_[i], states_)) continue;
      if (measurements_[i].seconds_since_last_pass() < brief_pass_interval) continue;
      measurements_[i].make_next_pass_brief();
      take_pass({i}, save);
    }
  }

  void publish(const std::function<void(const Result&)>& save) {
    has_news_ = false;
    result = pooled();
    result.findings = findings_for(result);
    if (save) save(result);
  }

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

  const RunPlan& plan_;
  Result inventory_;
  std::vector<Measurement> measurements_;
  std::vector<StepState> states_;
  Progress progress_;
  HardwareWatch watch_;
  SharedState shared_;
  Presence presence_;
  bool has_news_ = false;
};

}  // namespace

Result measure(const RunPlan& plan, const std::function<void(const Result&)>& save) {
  Run run(plan);
  while (!run.result.complete && stop_signal() == 0) run.take_round(save);
  run.finish(save);
  return run.result;
}

}  // namespace hwlimits
