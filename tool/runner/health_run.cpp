#include "runner/health_run.hpp"

#include <iostream>

#include "judge/facts.hpp"
#include "judge/pooling.hpp"
#include "judge/rules/rules.hpp"
#include "machine/process.hpp"
#include "runner/measure.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// The experiments of this benchmark that give any of the metrics.
std::vector<std::string> experiments_giving(const Entry& entry, const std::vector<std::string>& ids) {
  std::vector<std::string> experiments;
  for (const auto& metric : entry.description.metrics) {
    if (contains(ids, metric.id)) experiments.push_back(metric.experiment);
  }
  sort_and_dedupe(experiments);
  return experiments;
}

std::vector<std::string> metrics_that_fall_short(const Result& result) {
  std::vector<std::string> ids;
  for (const auto& check : health_of(result).checks) {
    if (check.is_measured && check.verdict >= Verdict::inconclusive) ids.push_back(check.id);
  }
  sort_and_dedupe(ids);
  return ids;
}

}  // namespace

RunPlan plan_giving(const std::vector<std::string>& ids, const RunRequest& request, std::vector<Entry> benchmarks) {
  // One that cannot describe itself stays, so that its failure is seen.
  std::erase_if(benchmarks,
                [&](const Entry& entry) { return entry.fault.empty() && experiments_giving(entry, ids).empty(); });
  RunPlan plan = plan_run(request, benchmarks);
  for (auto& step : plan.steps) {
    step.experiments = experiments_giving(step.entry, ids);
    // A PCIe link slows down when idle, so it is read during a transfer.
    if (step.entry.description.id == "gpu-transfer") step.experiments.emplace_back("link");
  }
  return plan;
}

Result measure_for_health(RunRequest request) {
  request.lists_gpus = true;
  auto benchmarks = benchmarks_to_run({}, request.options);
  // Only a network has a rating, and without either of these MPI would stay on this node.
  const bool may_span_nodes = request.launcher || leading_integer(environment("SLURM_JOB_NUM_NODES")) > 1;
  if (!may_span_nodes)
    std::erase_if(benchmarks, [](const Entry& entry) {
      return entry.description.topic == "mpi" || entry.description.topic == cluster_topic;
    });
  Result result = measure(plan_giving(health_metrics(), request, benchmarks));

  const auto doubtful = metrics_that_fall_short(result);
  if (doubtful.empty() || stop_signal() != 0) return result;
  std::cerr << "Measuring " << counted(doubtful.size(), "figure") << " again, in case of a passing dip\n";
  const Result again = measure(plan_giving(doubtful, request, benchmarks));
  keep_better(result, again);
  result.complete = again.complete;
  return result;
}

}  // namespace hwlimits
