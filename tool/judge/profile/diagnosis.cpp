#include "judge/profile/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"

namespace hwlimits::profiling {
namespace {

/// A colder function has too few samples to say anything of.
constexpr double least_listed_share = 0.01;

/// All the stretches of a run that have one bound.
struct Phase {
  std::optional<Resource> bound;
  Interval sum{};
};

/// The longest first.
std::vector<Phase> phases_of(const Gauge& gauge) {
  std::vector<Phase> phases;
  for (const auto& stretch : gauge.timeline()) {
    const auto bound = gauge.bound(stretch);
    auto phase = std::ranges::find(phases, bound, &Phase::bound);
    if (phase == phases.end()) phase = phases.insert(phase, {bound});
    phase->sum += stretch;
  }
  std::ranges::stable_sort(phases, std::greater{}, [](const Phase& phase) { return phase.sum.seconds; });
  return phases;
}

/// Nothing unless the program uses up its quota and wants more.
std::optional<Answer> quota_answer(const Recording& run, const Interval& total) {
  if (!run.cpu_quota || total.busy_cpus() < full_share * *run.cpu_quota ||
      total.wanted_cpus() < 1.25 * *run.cpu_quota)
    return {};
  return Answer{fmt::format("A quota holds it to the time of {:.2g} CPUs, and it could use {:.1f}.", *run.cpu_quota,
                            std::min<double>(total.wanted_cpus(), run.cpus)),
                "Raise the CPU quota of its container or cgroup."};
}

}  // namespace

Diagnosis diagnose(const Result& machine, const Recording& run) {
  const Gauge gauge(machine, run);
  Diagnosis diagnosis{.uses = gauge.uses(gauge.total())};
  if (gauge.total().seconds < shortest_run_seconds) {
    diagnosis.answer = {"The run is too short to judge.", "Give the program a second of work or more."};
    return diagnosis;
  }
  diagnosis.functions = gauge.code().functions(gauge.total());
  std::erase_if(diagnosis.functions,
                [](const HotFunction& function) { return function.share < least_listed_share; });
  const auto phases = phases_of(gauge);
  const Phase& longest = phases.front();
  diagnosis.bound = longest.bound;
  diagnosis.bound_share = longest.sum.seconds / gauge.total().seconds;
  diagnosis.answer = answer_for(run, gauge, longest.bound, longest.sum);

  if (auto quota = quota_answer(run, gauge.total())) {
    if (diagnosis.bound) quota->finding += " " + diagnosis.answer.finding;
    diagnosis.answer = *quota;
  }
  for (const auto& phase : phases) {
    const bool matters = phase.sum.seconds >= 0.2 * gauge.total().seconds;
    if (&phase != &longest && phase.bound && matters)
      diagnosis.notes.push_back(answer_for(run, gauge, phase.bound, phase.sum).finding);
  }
  if (const auto link = better_link(machine, run, gauge)) {
    diagnosis.time_with_better_link = link->time;
    if (diagnosis.bound == Resource::pcie) {
      diagnosis.answer.remedy = link->sentence + " " + diagnosis.answer.remedy;
    } else {
      diagnosis.notes.push_back(link->sentence);
    }
  }
  const bool is_on_cpu = longest.bound == Resource::compute || longest.bound == Resource::page_faults ||
                         longest.bound == Resource::ram_latency;
  if (is_on_cpu && longest.sum.wanted_cpus() < 1.25 && run.cores > 1)
    diagnosis.notes.push_back(busy_cpus_text(longest.sum, run));
  append(diagnosis.notes, notes_on(run, gauge));
  return diagnosis;
}

}  // namespace hwlimits::profiling
