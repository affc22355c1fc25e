// The findings about how far the figures can be trusted.
#include "judge/findings.hpp"

#include <algorithm>

#include "judge/rules.hpp"

namespace hwlimits {
namespace {

void find_above_limit(const Result& result, Findings& findings) {
  for (const auto& metric : result.metrics) {
    if (!above_limit(metric)) continue;
    findings.push_back(
        {"metric.above_limit",
         metric.on,
         warning,
         fmt::format("{} measured {}, above its theoretical limit of {}. Either the hardware is not what the "
                     "system reports or the measurement is wrong; do not rely on it before you know which.",
                     metric.id, shown(metric), format_quantity(*metric.limit, metric.unit)),
         {{"metric", metric.id}, {"value", metric.figure.value}, {"limit", *metric.limit}}});
  }
}

void find_noise(const Result& result, Findings& findings) {
  double seconds = 0;
  double lost_seconds = 0;
  for (const auto& run : result.benchmarks) {
    if (!run.other_load) continue;
    seconds += run.seconds;
    lost_seconds += run.seconds * *run.other_load;
  }
  std::size_t medians = 0;
  std::size_t unsteady = 0;
  for (const auto& metric : result.metrics) {
    if (metric.figure.statistic != "median" || metric.on.find('>') != std::string::npos) continue;
    ++medians;
    unsteady += metric.figure.spread() > 0.15 ? 1 : 0;
  }
  const char* advice = "The figures may understate this machine; measure again when it is idle.";
  // The kernel counts load in hundredths of a second, so a very short run says nothing.
  if (seconds >= 0.5 && lost_seconds > 0.1 * seconds) {
    findings.push_back({"machine.noisy",
                        host,
                        warning,
                        fmt::format("Other programs or the hypervisor took {} of the CPUs' time during the run. {}",
                                    format_percent(lost_seconds / seconds), advice),
                        {{"other_load", lost_seconds / seconds}}});
  } else if (unsteady >= 3 && unsteady * 3 > medians) {
    findings.push_back(
        {"machine.noisy",
         host,
         warning,
         fmt::format("{} of {} figures vary by more than 15%, so something else is using the hardware. {}",
                     unsteady, medians, advice),
         {{"unsteady_metrics", unsteady}}});
  }
}

void find_short_working_sets(const Result& result, Findings& findings) {
  Value::List ids;
  for (const auto& metric : result.metrics) {
    const bool listed = std::count(ids.begin(), ids.end(), metric.id) > 0;
    if (metric.conditions.contains("short_working_set") && !listed) ids.push_back(metric.id);
  }
  if (ids.empty()) return;
  findings.push_back(
      {"metric.short_working_set",
       host,
       warning,
       fmt::format("Too little memory was allowed for full-size buffers, so caches may flatter {}{}. Raise "
                   "--max-memory or the job's memory limit, and measure again.",
                   ids.front(), ids.size() > 1 ? " and " + counted(ids.size() - 1, "other figure") : ""),
       {{"metrics", ids}}});
}

}  // namespace

std::vector<Finding> findings_for(const Result& result) {
  Findings findings;
  find_above_limit(result, findings);
  find_noise(result, findings);
  find_short_working_sets(result, findings);
  find_in_host(result, findings);
  find_in_gpus(result, findings);
  find_in_mpi(result, findings);
  std::stable_partition(findings.begin(), findings.end(),
                        [](const Finding& finding) { return finding.severity == warning; });
  return findings;
}

}  // namespace hwlimits
