#include "runner/plan.hpp"

#include <algorithm>

#include "machine/limits.hpp"
#include "runner/batches.hpp"
#include "runner/inventory.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

bool needs_device(Scope scope) { return scope == Scope::each_device || scope == Scope::all_devices; }

void refuse_impossible(const RunRequest& request, const Topology& topology) {
  if (std::error_code error; !std::filesystem::is_directory(request.options.directory, error))
    throw BadInput("--dir: {} is not a folder; name one on the disk to measure", request.options.directory);
  if (request.name && trim(*request.name).empty()) throw BadInput("--name: the name is empty");
  if (request.launcher) check_launcher(*request.launcher);
  if (!request.dry_run && !topology.is_this_machine)
    throw BadInput("HWLOC_XMLFILE or HWLOC_SYNTHETIC describes another machine; unset it, or add --dry-run");
}

void add_launcher(Step& step, const RunRequest& request, const Topology& topology) {
  try {
    step.launcher = launcher_for(request.launcher, topology);
  } catch (const Skip& skip) {
    step.entry.description.plan = {.skip = skip.what()};
  }
}

/// So that `run cpu memory disk` ends within 25 s, and `run mpi` within 15 s, with the steps that run only once.
double budget_for(Scope scope, Effort effort) {
  const double seconds = scope == Scope::ranks ? 12.5 : 20.5;
  return effort == Effort::full ? 9 * seconds : seconds;
}

void plan_passes(std::vector<Step>& steps) {
  std::vector<StepState> states;
  for (auto& step : steps) {
    step.most_passes = step.plan().passes;
    states.push_back(step.state());
  }
  const auto ends = expected_ends(states);
  for (std::size_t i = 0; i < steps.size(); ++i) steps[i].entry.description.plan.passes = ends[i].passes;
}

}  // namespace

RunPlan plan_run(RunRequest request, const std::vector<Entry>& benchmarks) {
  const Topology topology = Topology::detect();
  refuse_impossible(request, topology);
  sort_and_dedupe(request.options.devices);
  const Result inventory = take_inventory(request, topology, request.lists_gpus || any_needs_device(benchmarks));
  const HostRoom room{available_memory(), topology.busy_threads().size()};
  auto steps = in_batches(plan_steps(benchmarks, request.options, inventory), inventory, room);
  for (auto& step : steps) {
    if (step.entry.description.scope == Scope::ranks) add_launcher(step, request, topology);
  }
  plan_passes(steps);
  return {topology, inventory, steps, request.timeout, request.limit};
}

bool any_needs_device(const std::vector<Entry>& entries) {
  return std::any_of(entries.begin(), entries.end(),
                     [](const Entry& entry) { return needs_device(entry.description.scope); });
}

std::string Step::title() const {
  return on == host ? entry.description.id : entry.description.id + " on " + on.text();
}

StepState Step::state() const {
  return {.plan = plan(),
          .most_passes = most_passes,
          .budget = budget_for(entry.description.scope, options.effort),
          .scope = entry.description.scope,
          .is_long_load = is_long_load()};
}

std::vector<Step> plan_steps(const std::vector<Entry>& entries, const Options& options, const Result& inventory) {
  std::vector<Step> steps;
  Options all_devices = options;
  all_devices.devices = texts_of(inventory.devices());
  for (const auto& entry : entries) {
    const Scope scope = entry.description.scope;
    if (!needs_device(scope)) {
      steps.push_back({entry, host, options});
      steps.back().options.devices.clear();
    } else if (all_devices.devices.empty()) {
      steps.push_back({entry, host, options});
      const std::string crash = inventory.fact_text("gpu.probe_fault");
      if (!crash.empty()) steps.back().entry.fault = crash;
      steps.back().entry.description.plan = {.skip = inventory.fact_text("gpu.absent_reason")};
    } else if (scope == Scope::all_devices) {
      steps.push_back({describe_binary(entry.binary, all_devices), host, all_devices});
    } else {
      for (const auto& id : all_devices.devices) {
        steps.push_back({entry, Place(id), options});
        steps.back().options.devices = {id};
      }
    }
  }
  return steps;
}

bool joins_previous(const std::vector<Step>& steps, std::size_t index) {
  return index > 0 && steps[index].batch != 0 && steps[index].batch == steps[index - 1].batch;
}

std::span<const Step> batch_around(const std::vector<Step>& steps, std::size_t index) {
  std::size_t first = index;
  while (joins_previous(steps, first)) --first;
  std::size_t end = index + 1;
  while (end < steps.size() && joins_previous(steps, end)) ++end;
  return std::span(steps).subspan(first, end - first);
}

double planned_seconds(const std::vector<Step>& steps) {
  double seconds = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!joins_previous(steps, i)) seconds += steps[i].plan().total_seconds();
  }
  return seconds;
}

}  // namespace hwlimits
