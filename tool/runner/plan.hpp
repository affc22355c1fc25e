// From a request to the steps that will run.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "machine/topology.hpp"
#include "runner/catalog.hpp"
#include "runner/launcher.hpp"
#include "runner/request.hpp"
#include "runner/schedule.hpp"

namespace hwlimits {

/// One benchmark at one place.
struct Step {
  Entry entry;
  Place on;
  Options options;
  Launcher launcher{};
  /// The cases to run; none means all.
  std::vector<std::string> experiments{};
  unsigned most_passes = 1;
  /// Neighbouring steps with the same number run at the same time, each on its own card. 0 runs alone.
  unsigned batch = 0;

  const Plan& plan() const { return entry.description.plan; }
  /// Why it will not run; empty when it will.
  const std::string& obstacle() const { return entry.fault.empty() ? plan().skip : entry.fault; }
  /// A long load waits for all other steps' passes, which its heat would spoil.
  bool is_long_load() const { return entry.description.topic == sustain_topic; }
  std::string title() const;
  /// Before its first pass.
  StepState state() const;
};

struct RunPlan {
  Topology topology;
  /// What the result starts as: the machine's facts.
  Result inventory;
  std::vector<Step> steps;
  /// Replaces each step's own deadline.
  std::optional<double> timeout;
  std::optional<TimeLimit> limit{};
};

/// Takes the inventory and gives each of the `benchmarks` its steps. Throws BadInput for a request that cannot be
/// met.
RunPlan plan_run(RunRequest request, const std::vector<Entry>& benchmarks);

/// A GPU benchmark gets a step for each device in the inventory, or one skipped step.
std::vector<Step> plan_steps(const std::vector<Entry>& entries, const Options& options, const Result& inventory);
bool any_needs_device(const std::vector<Entry>& entries);
/// The steps that run at the same time as `steps[index]`, that one included.
std::span<const Step> batch_around(const std::vector<Step>& steps, std::size_t index);
/// Whether it runs beside the step before it, and so adds no time.
bool joins_previous(const std::vector<Step>& steps, std::size_t index);
double planned_seconds(const std::vector<Step>& steps);

}  // namespace hwlimits
