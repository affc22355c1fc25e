#pragma once

#include <string>
#include <vector>

#include "cli/catalog.hpp"
#include "cli/launcher.hpp"
#include "machine/topology.hpp"

namespace hwlimits {

bool any_needs_device(const std::vector<Entry>& entries);

/// One benchmark at one place.
struct Step {
  Entry entry;
  std::string on;
  Options options;
  Launcher launcher{};
  /// The cases to run; none means all.
  std::vector<std::string> experiments{};

  const Plan& plan() const { return entry.description.plan; }
  std::string title() const;
};

/// `devices` holds the device facts: a GPU benchmark gets a step for each device, or one skipped step.
std::vector<Step> plan_steps(const std::vector<Entry>& entries, const Options& options, const Result& devices);
double planned_seconds(const std::vector<Step>& steps);

std::string plan_as_text(const std::vector<Step>& steps, const Topology& topology, const Options& options);
std::string plan_as_json(const std::vector<Step>& steps, const Topology& topology, const Options& options);

}  // namespace hwlimits
