#include "cli/plan_output.hpp"

#include <algorithm>

#include "result/json.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

Bytes need_of(std::span<const Step> batch, Bytes Plan::*need) {
  Bytes total = 0;
  for (const auto& step : batch) total += step.plan().*need;
  return total;
}

Bytes largest(const std::vector<Step>& steps, Bytes Plan::*need) {
  Bytes most = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) most = std::max(most, need_of(batch_around(steps, i), need));
  return most;
}

std::string batch_title(std::span<const Step> batch) {
  const Step& first = batch.front();
  if (batch.size() == 1) return first.title();
  return fmt::format("{} on {} cards {}", first.entry.description.id, batch.size(),
                     first.plan().solo_share > 0 ? "in turns" : "at once");
}

std::string scratch_folder(const Options& options) { return full_path(options.directory).string(); }

}  // namespace

Document plan_document(const RunPlan& run, const Options& options) {
  const std::vector<Step>& steps = run.steps;
  Table table{{"Benchmark", "Time", "Passes", "Host buffers", "Scratch file"}};
  Reasons skipped;
  const auto size_or_blank = [](Bytes size) { return size > 0 ? format_bytes(size) : ""; };
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    if (const auto& reason = step.obstacle(); !reason.empty()) {
      skipped.add(step.title(), reason);
    } else if (!joins_previous(steps, i)) {
      const auto batch = batch_around(steps, i);
      table.add({batch_title(batch), fmt::format("{:.1f} s", step.plan().total_seconds()),
                 std::to_string(step.plan().passes), size_or_blank(need_of(batch, &Plan::memory)),
                 size_or_blank(step.plan().scratch)});
    }
  }
  Table totals{{}, Table::Kind::pairs};
  totals.add({"CPUs", fmt::format("{} ({}, {})", format_cpu_list(ids_of(run.topology.cpus)),
                                  counted(run.topology.cores().size(), "core"),
                                  counted(run.topology.cpus.size(), "thread"))});
  totals.add({"Memory", "at most " + format_bytes(largest(steps, &Plan::memory)) + " of buffers"});
  if (const Bytes scratch = largest(steps, &Plan::scratch); scratch > 0) {
    totals.add(
        {"Scratch", fmt::format("a nameless file of {} in {}", format_bytes(scratch), scratch_folder(options))});
  }
  totals.add({"Time", fmt::format("about {:.0f} s", planned_seconds(steps))});
  Document document;
  document.add(table);
  document.add({"Will skip"}, skipped.list());
  document.add(totals);
  return document;
}

Json plan_json(const RunPlan& run, const Options& options) {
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
    if (step.batch != 0) entry["batch"] = step.batch;
    if (!step.launcher.command.empty()) entry["launcher"] = step.launcher.command;
    benchmarks.push_back(entry);
  }
  return {{"cpus", cpus},
          {"seconds", planned_seconds(steps)},
          {"memory", largest(steps, &Plan::memory)},
          {"scratch", {{"folder", scratch_folder(options)}, {"size", largest(steps, &Plan::scratch)}}},
          {"benchmarks", benchmarks}};
}

}  // namespace hwlimits
