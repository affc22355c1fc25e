// The GPUs of all like nodes together.
#include "cluster/fabric_files.hpp"
#include "cluster/stages.hpp"
#include "machine/programs.hpp"
#include "protocol/mpi_metrics.hpp"
#include "runner/catalog.hpp"
#include "support/hostlist.hpp"

namespace hwlimits {
namespace {

constexpr const char* collectives_benchmark = "mpi-gpu-collectives";

/// The like nodes with GPUs among those that are `alive`, the largest set first. None where all have their figures.
std::vector<std::vector<std::string>> gpu_node_sets(const Fleet& fleet, const std::vector<std::string>& alive) {
  const auto has_figure = [&](const std::string& node) {
    return fleet.has_extra(node, mpi_metric::gpu_allreduce_paired.id);
  };
  std::map<std::vector<std::string>, std::vector<std::string>> by_cards;
  for (const auto& node : alive) {
    std::vector<std::string> cards;
    for (const auto& place : fleet.result_of(node).devices())
      cards.push_back(fleet.result_of(node).fact_text("gpu.name", place));
    if (!cards.empty()) by_cards[cards].push_back(node);
  }
  std::vector<std::vector<std::string>> sets;
  for (const auto& [cards, nodes] : by_cards) {
    if (nodes.size() > 1) sets.push_back(nodes);
  }
  std::stable_sort(sets.begin(), sets.end(), [](const auto& a, const auto& b) { return a.size() > b.size(); });
  if (std::ranges::all_of(sets, [&](const auto& nodes) { return std::ranges::all_of(nodes, has_figure); }))
    sets.clear();
  return sets;
}

/// Where a job's nodes differ in their GPUs, Slurm may give a step only some of a node's.
void doubt_partial_collectives(RunningJob& job) {
  const Fleet& fleet = job.fleet();
  std::vector<std::string> partial;
  for (const auto& [node, extras] : fleet.extras) {
    const auto latest = std::find_if(extras.metrics.rbegin(), extras.metrics.rend(), [](const Metric& metric) {
      return metric.id == mpi_metric::gpu_allreduce_paired.id;
    });
    if (latest == extras.metrics.rend() || !contains(job.nodes, node)) continue;
    const auto cards = static_cast<double>(fleet.result_of(node).devices().size());
    if (number_in(latest->conditions, "gpus").value_or(cards) < cards) partial.push_back(node);
  }
  if (!partial.empty())
    job.add_doubt(
        mpi_metric::gpu_allreduce_bandwidth,
        fmt::format("the collectives got only some GPUs of {}; submit each kind of GPU node as a job of its own",
                    format_hostlist(partial)));
}

/// The first set's figures stand for the fleet.
void run_collectives(RunningJob& job, const std::vector<std::vector<std::string>>& sets) {
  const Path binary = benchmark_binary(collectives_benchmark);
  if (!program_exists(binary)) throw Skip("this hwlimits was built without MPI");
  std::vector<Command> commands;
  for (const auto& nodes : sets) {
    Command& command = commands.emplace_back(launcher_on(nodes, job.request.run.launcher, StepGpus::all));
    append(command, Command{binary, "--result"});
    append(command, job.request.run.options.flags());
    std::erase(command, "--dir=");
  }
  const auto outcomes = run_together(commands, collectives_timeout);
  FabricFiles files(job.request);
  for (std::size_t i = 0; i < outcomes.size() && stop_signal() == 0; ++i) {
    const std::string subject = "GPU collectives among " + format_hostlist(sets[i]);
    try {
      for (const auto& metric : result_of_ranks(outcomes[i], collectives_benchmark).metrics) {
        if (i == 0 || metric.on != host) files.add(metric);
      }
    } catch (const Skip& skip) {
      job.add_note(fmt::format("{} were not measured: {}.", subject, skip.what()));
    } catch (const WrongOutput& error) {
      job.add_wrong_output(fmt::format("{} failed: {}", subject, error.what()));
    } catch (const Error& error) {
      job.add_doubt(mpi_metric::gpu_allreduce_bandwidth, fmt::format("{} failed: {}", subject, error.what()));
    }
  }
  files.save();
}

}  // namespace

void measure_gpu_collectives(RunningJob& job) {
  if (!(job.request.link_budget > 0)) return;
  const auto alive = job.alive();
  const auto sets = gpu_node_sets(job.fleet(), alive);
  if (sets.empty()) return;
  log_stage("GPU collectives: " + counted(sets.size(), "set") + " of like nodes");
  try {
    run_collectives(job, sets);
    doubt_partial_collectives(job);
  } catch (const Skip& skip) {
    job.add_note(fmt::format("GPU collectives were not measured: {}.", skip.what()));
  }
}

}  // namespace hwlimits
