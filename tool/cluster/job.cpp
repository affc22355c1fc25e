#include "cluster/job.hpp"

#include <iostream>
#include <memory>

#include "machine/clock.hpp"

namespace hwlimits {
namespace {

/// Each child takes two descriptors, and 1,024 is a common limit.
constexpr std::size_t most_children = 256;

}  // namespace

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
  return words;
}

std::vector<Outcome> run_together(const std::vector<Command>& commands, double timeout_seconds) {
  std::vector<Outcome> outcomes;
  while (outcomes.size() < commands.size() && stop_signal() == 0) {
    std::vector<std::unique_ptr<Child>> children;
    for (std::size_t i = outcomes.size(); i < commands.size() && children.size() < most_children; ++i)
      children.push_back(std::make_unique<Child>(commands[i], "", Stop::gently));
    const double deadline = now_seconds() + timeout_seconds;
    for (const auto& child : children) outcomes.push_back(child->finish(deadline - now_seconds()));
  }
  return outcomes;
}

}  // namespace hwlimits
