// Whatever looks slow is measured again before it is blamed.
#include <iostream>

#include "cluster/links.hpp"
#include "cluster/stages.hpp"
#include "machine/clock.hpp"

namespace hwlimits {
namespace {

struct Repeats {
  /// Each for one node.
  std::vector<Command> commands;
  /// The benchmarks that nodes run together.
  std::set<std::string> joint;
  std::set<std::string> nodes;
  std::vector<NodePair> links;
};

Repeats repeats_in(RunningJob& job) {
  const auto alive = job.alive();
  const std::set<std::string> here(alive.begin(), alive.end());
  const FleetVerdict verdict = job.verdict();
  const Fleet& fleet = job.fleet();
  Repeats repeats;
  for (const auto& [node, benchmarks] : verdict.nodes_to_repeat) {
    if (!here.contains(node)) continue;
    SlurmRequest again = job.request;
    again.run.what.clear();
    for (const auto& run : fleet.result_of(node).benchmarks) {
      if (benchmarks.contains(run.id)) again.run.what.push_back(run.id);
    }
    sort_and_dedupe(again.run.what);
    const StepGpus gpus = fleet.result_of(node).devices().empty() ? StepGpus::none : StepGpus::all;
    if (!again.run.what.empty()) {
      repeats.commands.push_back(stage_command({node}, "node-again", again, gpus));
      repeats.nodes.insert(node);
    }
    for (const char* joint : {load_benchmark, shared_disk_benchmark}) {
      if (!benchmarks.contains(joint)) continue;
      repeats.joint.insert(joint);
      repeats.nodes.insert(node);
    }
  }
  std::ranges::copy_if(verdict.links_to_repeat, std::back_inserter(repeats.links), [&](const NodePair& pair) {
    return here.contains(pair.first) && here.contains(pair.second);
  });
  return repeats;
}

void repeat_links(RunningJob& job, const LinkTest& test) {
  try {
    if (test.deadline > now_seconds()) measure_links(job.request, test);
  } catch (const Skip& skip) {
    job.add_note(fmt::format("Links were not measured again: {}.", skip.what()));
  }
}

}  // namespace

void measure_suspects(RunningJob& job) {
  double node_seconds = node_timeout(job.request);
  double link_seconds = job.request.link_budget;
  // A mild loss gets a third measurement, since among thousands of figures a few dip twice.
  for (const bool is_last : {false, true}) {
    const Repeats repeats = repeats_in(job);
    log_stage(fmt::format("Suspects: {} and {} to measure again", counted(repeats.nodes.size(), "node"),
                          counted(repeats.links.size(), "link")));
    if (repeats.nodes.empty() && repeats.links.empty()) break;
    if (node_seconds > 0) {
      node_seconds -= seconds_for([&] {
        for (const auto& outcome : run_together(repeats.commands, node_seconds)) std::cerr << outcome.output;
      });
    }
    link_seconds -= seconds_for([&] {
      repeat_links(job, {repeats.links, now_seconds() + link_seconds, "", is_last});
    });
    for (const auto& benchmark : repeats.joint) repeat_for_each_node(job, benchmark);
  }
  job.finish();
}

}  // namespace hwlimits
