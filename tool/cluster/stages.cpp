#include "cluster/stages.hpp"

#include <iostream>

#include "cluster/adapters.hpp"
#include "cluster/fabric_files.hpp"
#include "cluster/links.hpp"
#include "cluster/loaded_tests.hpp"
#include "cluster/node.hpp"
#include "inputs/user_files.hpp"
#include "machine/clock.hpp"
#include "result/result_json.hpp"
#include "runner/inventory.hpp"
#include "support/hostlist.hpp"
#include "support/pairings.hpp"

namespace hwlimits {
namespace {

/// The like nodes with GPUs among those that are `alive`, the largest set first. None where all have their figures.
std::vector<std::vector<std::string>> gpu_node_sets(const Fleet& fleet, const std::vector<std::string>& alive) {
  const auto has_figure = [&](const std::string& node) {
    return fleet.extras.contains(node) &&
           std::ranges::any_of(fleet.extras.at(node).metrics, [](const Metric& metric) {
             return metric.id == mpi_metric::gpu_allreduce_paired.id;
           });
  };
  std::map<std::vector<std::string>, std::vector<std::string>> by_cards;
  for (const auto& node : alive) {
    if (!fleet.nodes.contains(node)) continue;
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
    std::vector<Command> commands;
    for (const auto& nodes : sharing_a_step(pending))
      commands.push_back(stage_command(nodes, "node", request_, StepGpus::all));
    const auto outcomes = run_together(commands, node_timeout(request_));
    report(outcomes);
    // Slurm 22.05 gives no step a GPU if some node of the job has none. The rest is still worth measuring.
    const bool refuses_gpus = std::ranges::any_of(outcomes, [](const Outcome& outcome) {
      return outcome.errors.find("Invalid generic resource") != std::string::npos;
    });
    // One node that cannot start its task can take the whole step down, so the rest get a step each.
    commands.clear();
    for (const auto& node : nodes_that(false, wanted))
      commands.push_back(stage_command({node}, "node", request_, refuses_gpus ? StepGpus::none : StepGpus::all));
    report(run_together(commands, node_timeout(request_)));
    if (const auto left = nodes_that(false, wanted); !left.empty() && stop_signal() == 0)
      log_stage("No whole result from " + format_hostlist(left));
  }

  void measure_all_links() {
    if (!(request_.link_budget > 0)) return;
    Fleet fleet = load_fleet();
    const auto alive = nodes_that(true);
    const auto affordable = static_cast<std::size_t>(request_.link_budget / link_round_seconds) + 1;
    const FleetVerdict earlier = judge_fleet(fleet);
    const auto pairs = pairs_to_measure(fleet, earlier, alive, affordable);
    const auto blamed = earlier.nodes_at_fault();
    log_stage(fmt::format("Links: {} to measure, {} done before", pairs.size(), fleet.measured_pairs().size()));
    if (alive.size() < 2) return;
    const auto has_ports = [](const auto& node) {
      return std::ranges::any_of(node.second.front().facts, [](const Fact& fact) { return fact.id == "net.up"; });
    };
    const auto before = std::ranges::any_of(fleet.nodes, has_ports) ? read_ports(request_, alive) : PortReadings();
    try {
      measure_links(request_, {pairs, now_seconds() + request_.link_budget});
      fleet = load_fleet();
      if (fleet.links.empty()) return;
      for (const auto& gap : measure_adapters(request_, fleet, before, blamed)) add_note(gap);
      // The latest figure counts, so a job on a few nodes must not outdate the whole fabric's.
      const auto cut = fleet.whole.find(mpi_metric::bisection.id);
      const bool has_cut = cut != fleet.whole.end();
      const bool is_wider =
          has_cut && 2 * number_in(cut->second.conditions, "pairs").value_or(0) > static_cast<double>(alive.size());
      if (!has_cut || (!pairs.empty() && !is_wider)) measure_bisection(fleet, alive);
    } catch (const Skip& skip) {
      add_doubt(mpi_metric::link_latency, std::string("links were not measured: ") + skip.what());
    }
    if (before.empty()) return;
    FabricFiles files(request_);
    for (const auto& metric : error_rises(before, read_ports(request_, alive))) files.add(metric);
    files.save();
  }

  void measure_gpu_collectives() {
    if (!(request_.link_budget > 0)) return;
    const Fleet fleet = load_fleet();
    const auto sets = gpu_node_sets(fleet, nodes_that(true));
    if (sets.empty()) return;
    log_stage("GPU collectives: " + counted(sets.size(), "set") + " of like nodes");
    try {
      const CollectiveGaps gaps = measure_collectives(request_, sets);
      for (const auto& skip : gaps.skips) add_note(skip);
      for (const auto& failure : gaps.failures) add_doubt(mpi_metric::gpu_allreduce_bandwidth, failure);
      doubt_partial_collectives();
    } catch (const Skip& skip) {
      add_note(fmt::format("GPU collectives were not measured: {}.", skip.what()));
    }
  }

  /// A mild loss gets a third measurement, since among thousands of figures a few dip twice.
  void measure_suspects() {
    double node_seconds = node_timeout(request_);
    double link_seconds = request_.link_budget;
    for (const bool is_last : {false, true}) {
      const Fleet fleet = load_fleet();
      const FleetVerdict verdict = judge_fleet(fleet);
      const auto alive = nodes_that(true);
      const std::set<std::string> here(alive.begin(), alive.end());
      const auto commands = repeat_commands(fleet, verdict, here);
      std::vector<NodePair> pairs;
      std::copy_if(verdict.links_to_repeat.begin(), verdict.links_to_repeat.end(), std::back_inserter(pairs),
                   [&](const NodePair& pair) { return here.contains(pair.first) && here.contains(pair.second); });
      log_stage(fmt::format("Suspects: {} and {} to measure again", counted(commands.size(), "node"),
                            counted(pairs.size(), "link")));
      if (commands.empty() && pairs.empty()) break;
      if (node_seconds > 0) node_seconds -= seconds_for([&] { report(run_together(commands, node_seconds)); });
      link_seconds -= seconds_for([&] { repeat_links({pairs, now_seconds() + link_seconds, "", is_last}); });
    }
    record_.complete = stop_signal() == 0;
    save_record();
  }

 private:
  Fleet load_fleet() const { return folder_.load(vocabulary_); }
  void save_record() const { replace_file(record_file_, to_json(record_)); }

  /// A gap that leaves the fleet without a verdict.
  void add_doubt(const MetricSpec& metric, const std::string& reason) {
    record_.unmeasured.push_back({metric.id, host, link_benchmark, reason});
    save_record();
  }

  /// One that does not.
  void add_note(const std::string& message) {
    record_.findings.push_back({"slurm.not_measured", host, "info", message});
    save_record();
  }

  /// Where a job's nodes differ in their GPUs, Slurm may give a step only some of a node's.
  void doubt_partial_collectives() {
    const Fleet fleet = load_fleet();
    std::vector<std::string> partial;
    for (const auto& [node, extras] : fleet.extras) {
      const auto latest = std::find_if(extras.metrics.rbegin(), extras.metrics.rend(), [](const Metric& metric) {
        return metric.id == mpi_metric::gpu_allreduce_paired.id;
      });
      if (latest == extras.metrics.rend() || !contains(nodes_, node)) continue;
      const double of_both = 2.0 * static_cast<double>(fleet.result_of(node).devices().size());
      if (number_in(latest->conditions, "gpus").value_or(of_both) < of_both) partial.push_back(node);
    }
    if (!partial.empty())
      add_doubt(
          mpi_metric::gpu_allreduce_bandwidth,
          fmt::format("the collectives got only some GPUs of {}; submit each kind of GPU node as a job of its own",
                      format_hostlist(partial)));
  }

  void measure_bisection(const Fleet& fleet, const std::vector<std::string>& alive) {
    std::set<std::string> usable(alive.begin(), alive.end());
    const FleetVerdict verdict = judge_fleet(fleet);
    // One dead link would hang all, and a slow node would pass for a slow fabric.
    for (const auto& node : verdict.bad_nodes) usable.erase(node.first);
    for (const auto& link : verdict.bad_links) usable.erase(link.nodes.second);
    std::vector<std::string> nodes;
    for (const auto& neighbours : verdict.fabric.switches)
      std::copy_if(neighbours.begin(), neighbours.end(), std::back_inserter(nodes),
                   [&](const auto& node) { return usable.contains(node); });
    if (nodes.size() < 2) return;
    log_stage("Bisection: " + counted(nodes.size() / 2, "pair") + " at once");
    try {
      measure_cut(request_, nodes);
    } catch (const Error& error) {
      add_doubt(mpi_metric::bisection,
                fmt::format("{} was not measured: {}", mpi_metric::bisection.id, error.what()));
    }
  }

  std::vector<Command> repeat_commands(const Fleet& fleet, const FleetVerdict& verdict,
                                       const std::set<std::string>& here) const {
    std::vector<Command> commands;
    for (const auto& [node, benchmarks] : verdict.nodes_to_repeat) {
      SlurmRequest again = request_;
      again.run.what.clear();
      // Not those that it ran together with other nodes.
      for (const auto& run : fleet.result_of(node).benchmarks) {
        if (benchmarks.contains(run.id)) again.run.what.push_back(run.id);
      }
      sort_and_dedupe(again.run.what);
      const StepGpus gpus = fleet.result_of(node).devices().empty() ? StepGpus::none : StepGpus::all;
      if (here.contains(node) && !again.run.what.empty())
        commands.push_back(stage_command({node}, "node-again", again, gpus));
    }
    return commands;
  }

  void repeat_links(const LinkTest& test) {
    try {
      if (test.deadline > now_seconds()) measure_links(request_, test);
    } catch (const Skip& skip) {
      add_note(fmt::format("Links were not measured again: {}.", skip.what()));
    }
  }

  /// Where the job's nodes differ in their GPUs, only a step of one node is sure to get all of its own.
  std::vector<std::vector<std::string>> sharing_a_step(const std::vector<std::string>& pending) const {
    const auto is_like_first = [&](const auto& node) {
      return gpus_allocated_on(node) == gpus_allocated_on(nodes_.front());
    };
    if (std::ranges::all_of(nodes_, is_like_first)) return {pending};
    std::vector<std::vector<std::string>> steps(1);
    for (const auto& node : pending)
      (gpus_allocated_on(node) == 0 ? steps.front() : steps.emplace_back()).push_back(node);
    if (steps.front().empty()) steps.erase(steps.begin());
    return steps;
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

  static void report(const std::vector<Outcome>& outcomes) {
    for (const auto& outcome : outcomes) {
      std::cerr << outcome.output;
      if (!outcome.succeeded()) std::cerr << outcome.errors << "srun " << outcome.describe() << '\n';
    }
  }

  const SlurmRequest& request_;
  FleetFolder folder_;
  std::vector<std::string> nodes_;
  const Vocabulary vocabulary_ = installed_vocabulary();
  Path record_file_;
  Result record_;
};

}  // namespace

void measure_nodes(const SlurmRequest& request) { RunningJob(request).measure_nodes(); }
void measure_all_links(const SlurmRequest& request) { RunningJob(request).measure_all_links(); }
void measure_gpu_collectives(const SlurmRequest& request) { RunningJob(request).measure_gpu_collectives(); }
void measure_suspects(const SlurmRequest& request) { RunningJob(request).measure_suspects(); }

std::vector<NodePair> pairs_to_measure(Fleet& fleet, const FleetVerdict& verdict,
                                       const std::vector<std::string>& nodes, std::size_t rounds) {
  // A fault of the fabric as a whole may lie on any link.
  const auto measured = verdict.bad_paths.empty() ? fleet.measured_pairs() : std::vector<NumberPair>();
  std::set<NodePair> blamed;
  for (const auto& link : verdict.bad_links) blamed.insert(unordered(link.nodes));
  const auto is_done = [&](const std::string& a, const std::string& b) {
    return holds_pair(measured, fleet.number_of(a), fleet.number_of(b)) && !blamed.contains(unordered({a, b})) &&
           !verdict.bad_nodes.contains(a) && !verdict.bad_nodes.contains(b);
  };
  std::vector<NodePair> pairs;
  for (std::size_t round = 0, taken = 0; round < pairing_rounds(nodes.size()) && taken < rounds; ++round) {
    const std::size_t before = pairs.size();
    for (const auto& [first, second] : pairings_of_round(nodes.size(), round)) {
      if (!is_done(nodes[first], nodes[second])) pairs.emplace_back(nodes[first], nodes[second]);
    }
    if (pairs.size() > before) ++taken;
  }
  return pairs;
}

}  // namespace hwlimits
