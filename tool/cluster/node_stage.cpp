// All nodes measure themselves at once.
#include <iostream>

#include "cluster/node.hpp"
#include "cluster/stages.hpp"
#include "inputs/user_files.hpp"
#include "support/hostlist.hpp"

namespace hwlimits {
namespace {

/// Drops those that have a whole result with these benchmarks in it.
void drop_finished(std::vector<std::string>& nodes, const FleetFolder& folder, const std::vector<Entry>& wanted) {
  // Listing the folder makes a network file system forget that a name was absent.
  list_folder(folder.root);
  std::erase_if(nodes, [&](const std::string& node) {
    try {
      const Result result = load_result(folder.node_file(node));
      const auto has_run = [&](const Entry& entry) {
        return std::ranges::find(result.benchmarks, entry.description.id, &BenchmarkRun::id) !=
               result.benchmarks.end();
      };
      return result.complete && std::ranges::all_of(wanted, has_run);
    } catch (const BadInput&) {
      return false;
    }
  });
}

/// Where the job's nodes differ in their GPUs, only a step of one node is sure to get all of its own.
std::vector<std::vector<std::string>> sharing_a_step(const std::vector<std::string>& pending,
                                                     const std::vector<std::string>& all) {
  const auto is_like_first = [&](const auto& node) {
    return gpus_allocated_on(node) == gpus_allocated_on(all.front());
  };
  if (std::ranges::all_of(all, is_like_first)) return {pending};
  std::vector<std::vector<std::string>> steps(1);
  for (const auto& node : pending)
    (gpus_allocated_on(node) == 0 ? steps.front() : steps.emplace_back()).push_back(node);
  if (steps.front().empty()) steps.erase(steps.begin());
  return steps;
}

}  // namespace

void measure_nodes(RunningJob& job) {
  const SlurmRequest& request = job.request;
  const auto wanted = node_benchmarks(request.run);
  auto pending = job.nodes;
  drop_finished(pending, job.folder, wanted);
  log_stage(fmt::format("Nodes: {} to measure, {} done before", pending.size(), job.nodes.size() - pending.size()));
  if (pending.empty()) return;
  bool refuses_gpus = false;
  const auto run = [&](const std::vector<Command>& commands) {
    for (const auto& outcome : run_together(commands, node_timeout(request))) {
      std::cerr << outcome.output;
      // Slurm 22.05 gives no step a GPU if some node of the job has none. The rest is still worth measuring.
      refuses_gpus = refuses_gpus || outcome.errors.find("Invalid generic resource") != std::string::npos;
    }
    drop_finished(pending, job.folder, wanted);
  };
  std::vector<Command> commands;
  for (const auto& nodes : sharing_a_step(pending, job.nodes))
    commands.push_back(stage_command(nodes, "node", request, StepGpus::all));
  run(commands);
  // One node that cannot start its task can take the whole step down, so the rest get a step each.
  commands.clear();
  for (const auto& node : pending)
    commands.push_back(stage_command({node}, "node", request, refuses_gpus ? StepGpus::none : StepGpus::all));
  run(commands);
  if (!pending.empty() && stop_signal() == 0) log_stage("No whole result from " + format_hostlist(pending));
}

}  // namespace hwlimits
