#include "cluster/stages.hpp"

#include <iostream>

#include "cluster/links.hpp"
#include "cluster/node.hpp"
#include "inputs/user_files.hpp"
#include "protocol/link_report.hpp"
#include "result/result_json.hpp"
#include "runner/inventory.hpp"
#include "support/hostlist.hpp"
#include "support/pairings.hpp"

namespace hwlimits {
namespace {

class RunningJob {
 public:
  explicit RunningJob(const SlurmRequest& request)
      : request_(request), folder_{request.folder}, nodes_(allocated_nodes()) {
    if (nodes_.empty()) throw BadInput("slurm-stage runs inside a job; submit one with `hwlimits slurm`");
    for (const auto& part : {folder_.jobs(), folder_.links(), folder_.again()}) make_folder(part);
    const std::string id = environment("SLURM_JOB_ID");
    record_file_ = job_record_file(folder_, id);
    record_ = std::filesystem::exists(record_file_) ? load_result(record_file_)
                                                    : new_result("job " + id, request.run.tool);
    record_.set({"slurm.nodes", host, format_hostlist(nodes_)});
    save_record();
  }

  void measure_nodes() const {
    const auto wanted = node_benchmarks(request_.run);
    const auto pending = nodes_that(false, wanted);
    log_stage(fmt::format("Nodes: {} to measure, {} done before", pending.size(), nodes_.size() - pending.size()));
    if (pending.empty()) return;
    report(run_together({node_command(pending, "node", request_)}, node_timeout()));
    // One node that cannot start its task can take the whole step down, so the rest get a step each.
    std::vector<Command> commands;
    for (const auto& node : nodes_that(false, wanted)) commands.push_back(node_command({node}, "node", request_));
    report(run_together(commands, node_timeout()));
    if (const auto left = nodes_that(false, wanted); !left.empty() && stop_signal() == 0)
      log_stage("No whole result from " + format_hostlist(left));
  }

  void measure_all_links() {
    Fleet fleet = folder_.load(installed_vocabulary());
    const auto affordable = static_cast<std::size_t>(request_.link_budget / link_round_seconds) + 1;
    const auto pairs = unmeasured_pairs(fleet, nodes_that(true), affordable);
    log_stage(fmt::format("Links: {} to measure, {} done before", pairs.size(), fleet.measured_pairs().size()));
    measure_pairs(pairs);
  }

  void measure_suspects() {
    const FleetVerdict verdict = judge_fleet(folder_.load(installed_vocabulary()));
    const auto alive = nodes_that(true);
    const std::set<std::string> here(alive.begin(), alive.end());
    std::vector<Command> commands;
    for (const auto& [node, benchmarks] : verdict.nodes_to_repeat) {
      SlurmRequest again = request_;
      again.run.what.assign(benchmarks.begin(), benchmarks.end());
      if (here.contains(node)) commands.push_back(node_command({node}, "node-again", again));
    }
    std::vector<NodePair> pairs;
    std::copy_if(verdict.links_to_repeat.begin(), verdict.links_to_repeat.end(), std::back_inserter(pairs),
                 [&](const NodePair& pair) { return here.contains(pair.first) && here.contains(pair.second); });
    log_stage(fmt::format("Suspects: {} and {} to measure again", counted(commands.size(), "node"),
                          counted(pairs.size(), "link")));
    report(run_together(commands, node_timeout()));
    measure_pairs(pairs);
    record_.complete = stop_signal() == 0;
    save_record();
  }

 private:
  void save_record() const { replace_file(record_file_, to_json(record_)); }

  void measure_pairs(const std::vector<NodePair>& pairs) {
    try {
      if (!pairs.empty() && request_.link_budget > 0) measure_links(request_, pairs);
    } catch (const Skip& skip) {
      record_.unmeasured = {{mpi_metric::link_latency.id, host, link_benchmark,
                             std::string("links were not measured: ") + skip.what()}};
      save_record();
    }
  }

  /// Those that have, or lack, a whole result with these benchmarks in it.
  std::vector<std::string> nodes_that(bool are_done, const std::vector<Entry>& wanted = {}) const {
    // Listing the folder makes a network file system forget that a name was absent.
    list_folder(folder_.root);
    std::vector<std::string> chosen;
    std::copy_if(nodes_.begin(), nodes_.end(), std::back_inserter(chosen), [&](const std::string& node) {
      try {
        const Result result = load_result(folder_.node_file(node));
        const auto has_run = [&](const Entry& entry) {
          return std::any_of(result.benchmarks.begin(), result.benchmarks.end(),
                             [&](const auto& run) { return run.id == entry.description.id; });
        };
        return (result.complete && std::all_of(wanted.begin(), wanted.end(), has_run)) == are_done;
      } catch (const BadInput&) {
        return !are_done;
      }
    });
    return chosen;
  }

  /// Each benchmark has its own deadline on the node; this one is for a node that has frozen.
  double node_timeout() const {
    // The CPU and up to 16 cards hold their load one after another.
    const Options& options = request_.run.options;
    return (options.effort == Effort::full ? 2700 : 720) + 17 * options.sustain.value_or(0);
  }

  static Command node_command(const std::vector<std::string>& nodes, const char* stage,
                              const SlurmRequest& request) {
    Command command = srun_on(nodes);
    append(command, Command{"--no-kill", "--kill-on-bad-exit=0", "--wait=0", "--mpi=none", own_executable(),
                            "slurm-stage", stage, "-o", request.folder});
    append(command, stage_options(request));
    return command;
  }

  static void report(const std::vector<Outcome>& outcomes) {
    for (const auto& outcome : outcomes) {
      std::cerr << outcome.output;
      if (!outcome.succeeded()) std::cerr << outcome.errors << "srun " << outcome.describe() << '\n';
    }
  }

  const SlurmRequest& request_;
  FleetFolder folder_;
  std::vector<std::string> nodes_;
  Path record_file_;
  Result record_;
};

}  // namespace

void measure_nodes(const SlurmRequest& request) { RunningJob(request).measure_nodes(); }
void measure_all_links(const SlurmRequest& request) { RunningJob(request).measure_all_links(); }
void measure_suspects(const SlurmRequest& request) { RunningJob(request).measure_suspects(); }

std::vector<NodePair> unmeasured_pairs(Fleet& fleet, const std::vector<std::string>& nodes, std::size_t rounds) {
  const auto measured = fleet.measured_pairs();
  std::vector<NodePair> pairs;
  for (std::size_t round = 0, taken = 0; round < pairing_rounds(nodes.size()) && taken < rounds; ++round) {
    const std::size_t before = pairs.size();
    for (const auto& [first, second] : pairings_of_round(nodes.size(), round)) {
      if (!holds_pair(measured, fleet.number_of(nodes[first]), fleet.number_of(nodes[second])))
        pairs.emplace_back(nodes[first], nodes[second]);
    }
    if (pairs.size() > before) ++taken;
  }
  return pairs;
}

}  // namespace hwlimits
