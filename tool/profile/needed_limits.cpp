#include "profile/needed_limits.hpp"

#include <iostream>
#include <set>

#include "judge/profile/demands.hpp"
#include "judge/profile/diagnosis.hpp"
#include "machine/process.hpp"
#include "runner/catalog.hpp"
#include "runner/measure.hpp"
#include "support/text.hpp"

namespace hwlimits::profiling {
namespace {

/// The experiments to run, by benchmark.
using Needs = std::map<std::string, std::vector<std::string>>;

void measure_limits(RunRequest request, const Needs& needs, Profile& profile) {
  request.options.effort = Effort::quick;
  for (const auto& need : needs) request.what.push_back(need.first);
  RunPlan plan = plan_run(request, benchmarks_to_run(request.what, request.options));
  for (auto& step : plan.steps) step.experiments = needs.at(step.entry.description.id);
  const Result result = measure(plan);
  for (const auto& run : result.benchmarks) {
    if (run.status != Status::ok)
      profile.remarks.push_back(fmt::format("No limits from {}: {}", run.id, run.reason));
  }
  const Result limits = limits_in(result);
  for (const auto& fact : limits.facts) profile.machine.set(fact);
  for (const auto& metric : limits.metrics) {
    if (profile.machine.metric(metric.id, metric.on) == nullptr) profile.machine.metrics.push_back(metric);
  }
  for (const auto& curve : limits.curves) {
    if (profile.machine.curve(curve.id, curve.on) == nullptr) profile.machine.curves.push_back(curve);
  }
  profile.machine.name = limits.name;
  profile.machine.complete = limits.complete;
}

/// Ten megabytes a second are a small part of any disk's or bus's limit.
bool is_used_in_earnest(const Diagnosis& diagnosis, Resource resource) {
  return diagnosis.bound == resource || std::ranges::any_of(diagnosis.uses, [&](const Use& use) {
           return use.resource == resource && use.value >= 1e7;
         });
}

/// The figures that would tell a run's bound, put it on the roofline, or scale its time to another machine.
std::set<std::string> wanted_figures(const Result& machine, const Recording& run) {
  std::set<std::string> ids;
  const Diagnosis diagnosis = diagnose(machine, run);
  if (is_used_in_earnest(diagnosis, Resource::disk))
    ids.insert({"disk.bandwidth.read", "disk.iops.read", "disk.bandwidth.write"});
  if (is_used_in_earnest(diagnosis, Resource::pcie)) ids.insert({"gpu.h2d.pinned", "gpu.h2d.pageable"});
  const Gauge gauge(machine, run);
  if (gauge.flops_source() || std::ranges::any_of(diagnosis.functions, &HotFunction::precision_bits)) {
    ids.insert({"cpu.core_flops.fp64", "cpu.core_flops.fp32", "cpu.core_flops.scalar", "l1.core_bandwidth.read",
                "l2.core_bandwidth.read", "ram.core_bandwidth.triad", "ram.bandwidth.triad"});
  }
  const auto may_use_ram = [&](const JudgedSpot& one) {
    return one.ram_rate != 0 && one.user_seconds > 0.02 * gauge.total().cpu_seconds();
  };
  if (gauge.bytes_source() || std::ranges::any_of(gauge.code().spots(), may_use_ram))
    ids.insert({"ram.latency", "ram.core_bandwidth.triad", "ram.bandwidth.triad"});
  const Demands demands = demands_of(machine, run);
  for (const Demand& part : demands.parts) {
    if (demands.matters(part)) ids.insert(part.metrics.begin(), part.metrics.end());
  }
  return ids;
}

Needs needs_for(const std::set<std::string>& ids) {
  const Vocabulary vocabulary = installed_vocabulary();
  Needs needs;
  for (const auto& id : ids) {
    const Term* term = vocabulary.find(id);
    if (term == nullptr || term->benchmark.empty()) continue;
    if (auto& experiments = needs[term->benchmark]; !contains(experiments, term->spec.experiment))
      experiments.push_back(term->spec.experiment);
  }
  // It reads the link's width and generation.
  if (needs.contains("gpu-transfer") && !contains(needs["gpu-transfer"], "link"))
    needs["gpu-transfer"].emplace_back("link");
  return needs;
}

}  // namespace

void measure_host_limits(const RunRequest& measuring, bool for_scaling, Profile& profile) {
  Needs needs{{"memory-faults", {"minor", "scaling"}}};
  if (for_scaling) {
    needs["cpu-flops"] = {"fp64"};
    needs["memory-bandwidth"] = {"one_core", "all_cores", "scaling"};
  }
  std::cerr << "Measuring this machine's limits first; --machine RESULT saves that time\n";
  measure_limits(measuring, needs, profile);
}

void measure_used_limits(const RunRequest& measuring, Profile& profile) {
  std::set<std::string> tried;
  // The first figures may settle a bound, which then asks for its own.
  for (int round = 0; round < 2 && stop_signal() == 0; ++round) {
    std::set<std::string> ids;
    for (const auto& run : profile.runs) {
      if (run.total().seconds >= shortest_run_seconds) ids.merge(wanted_figures(profile.machine, run));
    }
    std::erase_if(ids, [&](const std::string& id) {
      return figure_for(profile.machine, id) != nullptr || !tried.insert(id).second;
    });
    try {
      const Needs needs = ids.empty() ? Needs{} : needs_for(ids);
      if (needs.empty()) return;
      if (round == 0) std::cerr << "The program has ended. Measuring the limits of what it used\n";
      measure_limits(measuring, needs, profile);
    } catch (const Error& error) {
      // The run may have taken days, and is worth having without them.
      profile.remarks.push_back(fmt::format("Some limits were not measured: {}", error.what()));
    }
  }
}

}  // namespace hwlimits::profiling
