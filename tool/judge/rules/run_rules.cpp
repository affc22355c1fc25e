// The rules about the run itself: whether it ended, and how far its figures can be trusted.
#include "judge/rules/examination.hpp"

namespace hwlimits {
namespace {

/// Other work that takes twice what sound parts differ by can move a verdict.
constexpr double most_other_work = 2 * usual_least_difference;
/// The samples of one pass on a calm machine scatter by a few percent.
constexpr double most_steady_spread = 0.15;

void judge_limits(Examination& exam) {
  for (const auto& metric : exam.result.metrics) {
    if (!is_above_limit(metric)) continue;
    exam.warn(metric.on, "metric.above_limit",
              fmt::format("{} measured {}, above its theoretical limit of {}. Either the hardware is not what the "
                          "system reports, or the measurement is wrong.",
                          metric.id, quantity_of(metric), format_quantity(*metric.limit, display_unit(metric))),
              {{"metric", metric.id}, {"value", metric.figure.value}, {"limit", *metric.limit}});
  }
}

void judge_noise(Examination& exam) {
  std::size_t figures = 0;
  std::size_t unsteady = 0;
  for (const auto& metric : exam.result.metrics) {
    // An interval over several passes holds their drift already, and says so itself.
    if (!metric.figure.is_central() || metric.on.is_pair() || metric.conditions.contains("passes")) continue;
    ++figures;
    unsteady += metric.figure.spread() > most_steady_spread ? 1 : 0;
  }
  const auto say = [&](const std::string& cause, const char* remedy, const char* key, const Value& evidence) {
    exam.warn(host, "machine.noisy",
              fmt::format("{}. A figure that had no calm moment understates this machine; {}.", cause, remedy),
              {{key, evidence}});
  };
  const char* when_idle = "measure again when it is idle";
  const double throttled = share_of_run(exam.result, &BenchmarkRun::throttled);
  const double load = share_of_run(exam.result, &BenchmarkRun::other_load);
  if (throttled > most_other_work) {
    say(fmt::format("A CPU quota held the run back for {} of its time", format_percent(throttled)),
        "raise the quota and measure again", "throttled", throttled);
  } else if (load > most_other_work) {
    say(fmt::format("Other programs or the hypervisor took {} of the CPUs' time during the run",
                    format_percent(load)),
        when_idle, "other_load", load);
  } else if (unsteady >= 3 && unsteady * 3 > figures) {
    say(fmt::format("{} of {} figures vary by more than {}, so something else is using the hardware", unsteady,
                    figures, format_percent(most_steady_spread)),
        when_idle, "unsteady_metrics", unsteady);
  }
  if (exam.host.has("run.concurrent")) {
    exam.warn(host, "run.concurrent",
              "Another hwlimits was measuring this machine at the same time, and two runs share its caches, "
              "memory and disk even on different CPUs. Measure again, one run at a time.");
  }
}

void judge_conditions(Examination& exam) {
  const auto metrics_with = [&](const char* condition) {
    Value::List ids;
    for (const auto& metric : exam.result.metrics) {
      if (metric.conditions.contains(condition) && !contains(ids, metric.id)) ids.push_back(metric.id);
    }
    return ids;
  };
  const auto named = [](const Value::List& ids) {
    return ids.front() + (ids.size() > 1 ? " and " + counted(ids.size() - 1, "other figure") : "");
  };
  if (const auto ids = metrics_with("disturbed"); !ids.empty()) {
    exam.note(host, "metric.disturbed",
              fmt::format("No moment was calm for {}, so the hardware alone is faster. Other work shared the cores "
                          "throughout, or two virtual CPUs lay on one core.",
                          named(ids)),
              {{"metrics", ids}});
  }
  if (const auto ids = metrics_with("short_working_set"); !ids.empty()) {
    exam.warn(host, "metric.short_working_set",
              fmt::format("Too little memory was allowed for full-size buffers, so caches may flatter {}. Raise "
                          "--max-memory or the job's memory limit, and measure again.",
                          named(ids)),
              {{"metrics", ids}});
  }
  if (const auto share = exam.host.text("slurm.partial"); !share.empty()) {
    exam.warn(host, "slurm.partial_allocation",
              fmt::format("The job had only {}, so the figures are not the whole node's. "
                          "Submit with --exclusive --mem=0, and --gres for the GPUs.",
                          share));
  }
}

/// A machine whose run broke off has not shown that it is healthy.
void judge_completion(Examination& exam) {
  const Result& result = exam.result;
  if (!result.complete) {
    exam.add({"complete", host, Verdict::inconclusive, "Whole run", false})
        .explain("The run was stopped before its end", "What it saw until then is judged. Run it again to the end.")
        .basis = "a run that stops early may miss a fault";
  }
  for (const auto& run : result.benchmarks) {
    if (run.status != Status::failed) continue;
    // One that never got going may only lack memory.
    const bool broke_under_load =
        result.fact_number("burn.answers", run.on) > 0 && result.fact("burn.broke_off", run.on) != nullptr;
    const Verdict verdict = broke_under_load || run.wrong_output ? Verdict::fail : Verdict::inconclusive;
    exam.add({run.id, run.on, verdict, run.id, name_of(run.status)})
        .explain(fmt::format("{} failed: {}", run.id, run.reason),
                 run.wrong_output
                     ? "A wrong answer is a fault, so run no real work on it. `hwlimits health --burn` shows how "
                       "often it errs."
                     : "Run it again. If it fails again, look in the kernel's log (dmesg) for a hardware error.")
        .losing(0, run.wrong_output ? Risk::wrong_answers : Risk::broken_run)
        .basis = "every benchmark ends, and its output is right";
  }
}

}  // namespace

void judge_run(Examination& exam) {
  for (const auto rule : {judge_limits, judge_noise, judge_conditions, judge_completion}) rule(exam);
}

}  // namespace hwlimits
