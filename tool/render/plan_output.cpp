#include "render/plan_output.hpp"

#include <algorithm>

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

}  // namespace

std::string plan_as_text(const RunPlan& run, const Options& options, const Style& style) {
  const std::vector<Step>& steps = run.steps;
  Table table{{"Benchmark", "Time", "Passes", "Host buffers", "Scratch file"}};
  Reasons skipped;
  const auto size_or_blank = [](Bytes size) { return size > 0 ? format_bytes(size) : ""; };
  for (const auto& step : steps) {
    if (const auto& reason = step.obstacle(); !reason.empty()) {
      skipped.add(step.title(), reason);
    } else {
      table.push_back({step.title(), fmt::format("{:.1f} s", step.plan().total_seconds()),
                       std::to_string(step.plan().passes), size_or_blank(step.plan().memory),
                       size_or_blank(step.plan().scratch)});
    }
  }
  Table totals{{"CPUs", fmt::format("{} ({}, {})", format_cpu_list(ids_of(run.topology.cpus)),
                                    counted(run.topology.cores().size(), "core"),
                                    counted(run.topology.cpus.size(), "thread"))},
               {"Memory", "at most " + format_bytes(largest(steps, &Plan::memory)) + " of buffers"}};
  if (const Bytes scratch = largest(steps, &Plan::scratch); scratch > 0) {
    totals.push_back(
        {"Scratch", fmt::format("a nameless file of {} in {}", format_bytes(scratch), scratch_folder(options))});
  }
  totals.push_back({"Time", fmt::format("about {:.0f} s", planned_seconds(steps))});
  return render(table, style, true) + skipped.render("Will skip", style) + "\n" + render(totals, style);
}

std::string plan_as_json(const RunPlan& run, const Options& options) {
  const std::vector<Step>& steps = run.steps;
  auto cpus = ids_of(run.topology.cpus);
  std::sort(cpus.begin(), cpus.end());
  Json benchmarks = Json::array();
  for (const auto& step : steps) {
    const Plan& plan = step.plan();
    Json entry{{"id", step.entry.description.id}, {"on", step.on},         {"topic", step.entry.description.topic},
               {"seconds", plan.total_seconds()}, {"passes", plan.passes}, {"memory", plan.memory},
               {"scratch", plan.scratch}};
    if (const auto& reason = step.obstacle(); !reason.empty()) entry["skip"] = reason;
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
