#include "cluster/job.hpp"

#include <iostream>
#include <memory>

#include "machine/clock.hpp"
#include "machine/programs.hpp"

namespace hwlimits {
namespace {

/// Each child takes two descriptors, and 1,024 is a common limit.
constexpr std::size_t most_children = 256;

}  // namespace

double node_timeout(const SlurmRequest& request) {
  const Options& options = request.run.options;
  // The CPU holds its load, and then the cards: together, or in a few batches where the host's memory is short.
  const double long_loads = 5 * options.sustain.value_or(0);
  return (options.effort == Effort::full ? 2700 : 720) + long_loads + request.run.timeout.value_or(0);
}

double load_timeout(const SlurmRequest& request) { return 60 + 2 * request.link_timeout; }

double shared_disk_timeout(const SlurmRequest& request) {
  return (request.run.options.effort == Effort::full ? 600 : 300) + 2 * request.link_timeout;
}

void log_stage(const std::string& text) { std::cerr << stage_lead + printable(text) + "\n"; }

Command stage_options(const SlurmRequest& request) {
  const RunRequest& run = request.run;
  Command words{fmt::format("--link-budget={}s", request.link_budget),
                fmt::format("--link-timeout={}s", request.link_timeout)};
  for (const auto& flag : run.options.flags()) {
    if (flag != "--dir=") words.push_back(flag);
  }
  for (const auto& name : run.what) words.push_back("--measure=" + name);
  if (run.launcher) words.push_back("--launcher=" + *run.launcher);
  if (run.timeout) words.push_back(fmt::format("--timeout={}s", *run.timeout));
  if (request.shared_dir) words.push_back("--shared-dir=" + request.shared_dir->string());
  if (request.spares_fabric) words.emplace_back("--no-flood");
  if (request.spec) words.push_back("--spec=" + request.spec->string());
  return words;
}

Command stage_command(const std::vector<std::string>& nodes, const char* stage, const SlurmRequest& request,
                      StepGpus gpus) {
  Command command = srun_on(nodes, gpus);
  append(command, Command{"--no-kill", "--kill-on-bad-exit=0", "--wait=0", "--mpi=none", own_executable(),
                          "slurm-stage", stage, "-o", request.folder});
  append(command, stage_options(request));
  return command;
}

std::vector<Outcome> run_together(const std::vector<Command>& commands, double timeout_seconds) {
  std::vector<Outcome> outcomes;
  while (outcomes.size() < commands.size() && stop_signal() == 0) {
    std::vector<std::unique_ptr<Child>> children;
    for (std::size_t i = outcomes.size(); i < commands.size() && children.size() < most_children; ++i)
      children.push_back(std::make_unique<Child>(commands[i], "", Stop::gently));
    const double deadline = now_seconds() + timeout_seconds;
    for (const auto& child : children) {
      const Outcome& outcome = outcomes.emplace_back(child->finish(deadline - now_seconds()));
      if (!outcome.succeeded()) std::cerr << outcome.errors << "The step " << outcome.describe() << '\n';
    }
  }
  return outcomes;
}

}  // namespace hwlimits
