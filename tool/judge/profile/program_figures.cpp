// What a program took, as a result that a comparison can judge.
#include "analysis/statistics.hpp"
#include "judge/profile/profile.hpp"

namespace hwlimits::profiling {
namespace {

/// Whole programs scatter more than pinned kernels do, so only twice the usual difference counts.
constexpr double least_for_programs = 2 * usual_least_difference;

MetricSpec cost_of_program(const char* id, const char* base_unit, const char* label, double harmless_below) {
  return {.id = id,
          .unit = base_unit,
          .better = Better::lower,
          .label = label,
          .meaning = {"threads"},
          .least_difference = least_for_programs,
          .harmless_below = harmless_below};
}

}  // namespace

Result program_figures(const Profile& profile) {
  const Recording& run = profile.runs.back();
  const Interval total = run.total();
  Result result;
  result.name = profile.machine.name;
  result.started = profile.started;
  result.complete = !run.is_partial;
  result.tool = profile.tool;
  result.facts = profile.machine.facts;
  // A program that stops early is quick for the wrong reason.
  const bool has_failed = run.exit_status != 0 && !run.is_partial;
  result.benchmarks.push_back(
      {.id = "program",
       .on = host,
       .status = has_failed ? Status::failed : Status::ok,
       .reason = has_failed ? fmt::format("it ended with status {}", run.exit_status) : ""});
  if (has_failed || run.is_partial) return result;

  const auto add = [&](const MetricSpec& spec, const Figure& figure, std::size_t passes) {
    const Fields conditions{{"threads", run.thread_count}, {"passes", passes}};
    result.metrics.push_back({spec.id, host, figure, spec.unit, spec.better, spec.label, "program", conditions});
    result.descriptions.push_back(spec);
  };
  // Starting a program and seeing its end take some milliseconds, and the kernel counts CPU time in ticks.
  constexpr double brief = 0.1;
  MetricSpec time = cost_of_program("program.seconds", unit::seconds, "Run time", brief);
  time.headline = Headline::in_specs;
  Figure seconds = run.repeats.empty() ? Figure{.value = total.seconds} : median_of(run.repeats);
  // Its waits for a CPU may be the doing of other programs, as far as those ran.
  const double queued = std::min(total[key::queued_seconds], total.others_cpu_seconds());
  const double lost = queued / std::max(1.0, total.wanted_cpus());
  seconds.low = std::max(0.0, seconds.low.value_or(seconds.value) - lost);
  seconds.high = seconds.high.value_or(seconds.value);
  add(time, seconds, std::max<std::size_t>(1, run.repeats.size()));
  add(cost_of_program("program.cpu_seconds", unit::seconds, "CPU time", brief), {.value = total.cpu_seconds()}, 1);
  // A program's libraries and its allocator's arenas move its size by some megabytes.
  add(cost_of_program("program.peak_memory", unit::bytes, "Peak memory", 32 * MiB),
      {.value = run.peak_resident_bytes}, 1);
  return result;
}

}  // namespace hwlimits::profiling
