#include "runner/spec_run.hpp"

#include <cmath>
#include <iostream>
#include <set>

#include "judge/pooling.hpp"
#include "judge/spec/check.hpp"
#include "machine/process.hpp"
#include "runner/measure.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// By benchmark.
using Experiments = std::map<std::string, std::set<std::string>>;

Experiments experiments_for(const std::vector<Term>& terms, const Vocabulary& vocabulary) {
  Experiments needed;
  const auto need = [&](const Term* term) {
    if (term != nullptr && !term->benchmark.empty()) needed[term->benchmark].insert(term->spec.experiment);
  };
  for (const auto& term : terms) {
    need(&term);
    for (const auto& id : term.spec.remedy.needs) need(vocabulary.find(id));
  }
  return needed;
}

RunPlan narrowed(RunPlan plan, const Experiments& needed) {
  std::erase_if(plan.steps, [&](const Step& step) { return !needed.contains(step.entry.description.id); });
  for (auto& step : plan.steps) append(step.experiments, needed.at(step.entry.description.id));
  return plan;
}

/// A card's benchmarks have one pass, so a limit would cut the last of them off. They are made shorter instead.
void fit_to_limit(RunPlan& plan) {
  double first_passes = 0;
  for (const auto& step : plan.steps) first_passes += step.plan().seconds;
  if (!plan.limit || 2 * first_passes < plan.limit->stop_at - now_seconds()) return;
  for (auto& step : plan.steps) {
    if (!step.options.devices.empty()) step.options.effort = Effort::quick;
  }
}

std::vector<Term> terms_in_doubt(const Check& check) {
  std::vector<Term> terms;
  for (const auto& line : check.lines) {
    const bool falls_short = line.verdict == Verdict::fail || line.verdict == Verdict::inconclusive;
    const bool was_measured = line.figure && !line.requirement.term.benchmark.empty();
    if (falls_short && was_measured && line.requirement.required) terms.push_back(line.requirement.term);
  }
  return terms;
}

}  // namespace

Result measure_for(const Spec& spec, RunRequest request, std::vector<Entry> benchmarks) {
  std::vector<Term> terms;
  for (const auto& line : spec.lines) terms.push_back(line.term);
  sort_and_dedupe(request.options.devices);
  request.lists_gpus = !request.options.devices.empty() ||
                       std::any_of(terms.begin(), terms.end(),
                                   [](const Term& term) { return term.spec.subject != Subject::machine; });
  const Vocabulary vocabulary = vocabulary_of(benchmarks, {});
  const Experiments needed = experiments_for(terms, vocabulary);
  std::erase_if(benchmarks, [&](const Entry& entry) { return !needed.contains(entry.description.id); });
  for (auto& entry : benchmarks) entry = describe_binary(entry.binary, request.options);
  RunPlan plan = plan_run(request, benchmarks);
  fit_to_limit(plan);
  RunPlan first = narrowed(plan, needed);
  // The rest of the time is for the second look.
  if (first.limit) first.limit->repeat_until = std::lerp(now_seconds(), first.limit->repeat_until, 0.7);
  Result result = measure(first);

  const auto doubtful = terms_in_doubt(check_spec(spec, result, places_named(request.options.devices)));
  constexpr double least_seconds = 2;
  const bool has_time = within(request.limit, least_seconds) == least_seconds;
  if (doubtful.empty() || stop_signal() != 0 || !has_time) return result;
  std::cerr << "Measuring " << counted(doubtful.size(), "figure") << " again, in case of a passing dip\n";
  const Result again = measure(narrowed(plan, experiments_for(doubtful, vocabulary)));
  keep_better(result, again);
  result.complete = again.complete;
  return result;
}

}  // namespace hwlimits
