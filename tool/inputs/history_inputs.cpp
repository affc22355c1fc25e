#include "inputs/history_inputs.hpp"

#include "inputs/fleet_folder.hpp"
#include "inputs/user_files.hpp"
#include "judge/compare/history.hpp"
#include "result/start_time.hpp"
#include "support/error.hpp"

namespace hwlimits {
namespace {

/// Each with where it came from.
std::vector<std::pair<Path, Result>> runs_in(const Path& input, const Vocabulary& installed) {
  if (!has_folder(input)) return {{input, load_result(input)}};
  const FleetFolder folder{input};
  if (const Fleet fleet = folder.load(installed); fleet.nodes.size() > 1) {
    if (!fleet.damaged.empty()) throw BadInput("{}", fleet.damaged.front());
    Result typical = typical_of(fleet, judge_fleet(fleet));
    typical.name = cluster_history_name;
    return {{input, typical}};
  }
  std::vector<std::pair<Path, Result>> runs;
  for (const auto& file : folder.machine_files()) runs.emplace_back(file, load_result(file));
  if (runs.empty()) throw BadInput("{} holds no result", input.string());
  return runs;
}

}  // namespace

std::vector<Machine> load_histories(const MachineChoice& choice, const Vocabulary& installed) {
  if (choice.labels.size() > 1) throw BadInput("--label: with --history, one label joins all runs under that name");
  std::vector<Machine> machines;
  for (const auto& input : choice.inputs) {
    for (auto& [source, run] : runs_in(input, installed)) {
      if (!unix_time_of(run.started))
        throw BadInput("{} has no date, as an imported log may not; leave it out of --history", source.string());
      run.curves = {};
      const std::string name = choice.labels.empty() ? run.name : choice.labels.front();
      const auto same = std::ranges::find(machines, name, &Machine::name);
      auto& runs = (same != machines.end() ? *same : machines.emplace_back(Machine{name, {}})).runs;
      // A copy of a file would confirm its own change.
      if (!contains(runs, run)) runs.push_back(std::move(run));
    }
  }
  if (std::ranges::all_of(machines, [](const Machine& machine) { return machine.runs.size() < 2; }))
    throw BadInput(
        "--history needs two runs of one name, or two folders of a cluster; --label joins runs whose names differ");
  for (auto& machine : machines)
    std::ranges::stable_sort(machine.runs, {}, [](const Result& run) { return unix_time_of(run.started); });
  auto kept_names = choice.labels;
  kept_names.emplace_back(cluster_history_name);
  if (choice.anonymize) anonymize_runs(machines, kept_names);
  return machines;
}

}  // namespace hwlimits
