#include "cli/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/table.hpp"
#include "result/json.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

Bytes largest(const std::vector<Step>& steps, Bytes Plan::*need) {
  Bytes most = 0;
  for (const auto& step : steps) most = std::max(most, step.plan().*need);
  return most;
}

std::string scratch_folder(const Options& options) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(options.directory));
}

bool needs_device(Scope scope) { return scope == Scope::each_device || scope == Scope::all_devices; }

}  // namespace

bool any_needs_device(const std::vector<Entry>& entries) {
  return std::any_of(entries.begin(), entries.end(),
                     [](const Entry& entry) { return needs_device(entry.description.scope); });
}

std::string Step::title() const { return on == host ? entry.description.id : entry.description.id + " on " + on; }

std::vector<Step> plan_steps(const std::vector<Entry>& entries, const Options& options, const Result& devices) {
  std::vector<Step> steps;
  Options all_devices = options;
  all_devices.devices = devices.devices();
  for (const auto& entry : entries) {
    const Scope scope = entry.description.scope;
    if (!needs_device(scope)) {
      steps.push_back({entry, host, options});
      steps.back().options.devices.clear();
    } else if (all_devices.devices.empty()) {
      steps.push_back({entry, host, options});
      const std::string crash = devices.fact_text("gpu.probe_fault");
      if (!crash.empty()) steps.back().entry.fault = crash;
      steps.back().entry.description.plan = {.skip = devices.fact_text("gpu.absent_reason")};
    } else if (scope == Scope::all_devices) {
      steps.push_back({describe_binary(entry.binary, all_devices), host, all_devices});
    } else {
      for (const auto& id : all_devices.devices) {
        steps.push_back({entry, id, options});
        steps.back().options.devices = {id};
      }
    }
  }
  return steps;
}

double planned_seconds(const std::vector<Step>& steps) {
  double seconds = 0;
  for (const auto& step : steps) seconds += step.plan().total_seconds();
  return seconds;
}

std::string plan_as_text(const std::vector<Step>& steps, const Topology& topology, const Options& options) {
  Table table{{"Benchmark", "Time", "Passes", "Host buffers", "Scratch file"}};
  Reasons skipped;
  const auto size_or_blank = [](Bytes size) { return size > 0 ? format_bytes(size) : ""; };
  for (const auto& step : steps) {
    if (const auto& reason = step.entry.fault.empty() ? step.plan().skip : step.entry.fault; !reason.empty()) {
      skipped.add(step.title(), reason);
    } else {
      table.push_back({step.title(), fmt::format("{:.1f} s", step.plan().total_seconds()),
                       std::to_string(step.plan().passes), size_or_blank(step.plan().memory),
                       size_or_blank(step.plan().scratch)});
    }
  }
  Table totals{
      {"CPUs", fmt::format("{} ({}, {})", format_ranges(ids_of(topology.cpus)),
                           counted(topology.cores().size(), "core"), counted(topology.cpus.size(), "thread"))},
      {"Memory", "at most " + format_bytes(largest(steps, &Plan::memory)) + " of buffers"}};
  if (const Bytes scratch = largest(steps, &Plan::scratch); scratch > 0) {
    totals.push_back(
        {"Scratch", fmt::format("a nameless file of {} in {}", format_bytes(scratch), scratch_folder(options))});
  }
  totals.push_back({"Time", fmt::format("about {:.0f} s", planned_seconds(steps))});
  const Style style = Style::of_standard_output();
  return render(table, style, true) + skipped.render("Will skip", style) + "\n" + render(totals, style);
}

std::string plan_as_json(const std::vector<Step>& steps, const Topology& topology, const Options& options) {
  auto cpus = ids_of(topology.cpus);
  std::sort(cpus.begin(), cpus.end());
  Json benchmarks = Json::array();
  for (const auto& step : steps) {
    const Plan& plan = step.plan();
    Json entry{{"id", step.entry.description.id}, {"on", step.on},         {"topic", step.entry.description.topic},
               {"seconds", plan.total_seconds()}, {"passes", plan.passes}, {"memory", plan.memory},
               {"scratch", plan.scratch}};
    if (const auto& reason = step.entry.fault.empty() ? plan.skip : step.entry.fault; !reason.empty())
      entry["skip"] = reason;
    if (!step.launcher.command.empty()) entry["launcher"] = step.launcher.command;
    benchmarks.push_back(entry);
  }
  return dump({{"cpus", cpus},
               {"seconds", planned_seconds(steps)},
               {"memory", largest(steps, &Plan::memory)},
               {"scratch", {{"folder", scratch_folder(options)}, {"size", largest(steps, &Plan::scratch)}}},
               {"benchmarks", benchmarks}},
              1) +
         "\n";
}

}  // namespace hwlimits
