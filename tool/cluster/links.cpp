// Drives hwlimits-mpi-links over the job's nodes. One launch takes all the pairs, because a launch costs far more
// than a pair. When it hangs or dies, the pairs that were under way each get a launch of their own, which shows
// which of them is broken, and the rest go on in a new launch.
#include "cluster/links.hpp"

#include <iostream>

#include "cluster/transcript.hpp"
#include "machine/clock.hpp"
#include "protocol/link_report.hpp"
#include "result/result_json.hpp"
#include "runner/inventory.hpp"

namespace hwlimits {
namespace {

/// After this many broken links in a row, more would say nothing new about a node and would only cost time.
constexpr int most_failures = 3;
constexpr std::size_t metrics_in_a_file = 15'000;

/// Keeps the figures in files of bounded size, a few seconds behind at most.
class LinkFiles {
 public:
  LinkFiles(Path folder, const Tool& tool) : folder_(std::move(folder)), part_(new_result("links", tool)) {
    part_.complete = true;
  }

  void add(const NodePair& pair, const LinkFigures& figures) {
    append(part_.metrics, link_metrics("node:" + pair.first, "node:" + pair.second, figures, "cross-node"));
    changed_ = true;
    if (part_.metrics.size() >= metrics_in_a_file || now_seconds() > saved_at_ + 5) save();
  }

  void add_failure(const NodePair& pair, const std::string& reason) {
    part_.unmeasured.push_back({mpi_metric::link_latency.id,
                                fmt::format("node:{}>node:{}", pair.first, pair.second), link_benchmark, reason});
    changed_ = true;
  }

  void save() {
    if (!std::exchange(changed_, false)) return;
    if (path_) {
      replace_file(*path_, to_json(part_));
    } else {
      path_ = create_new_file(folder_ / ("job-" + environment("SLURM_JOB_ID")), ".json", to_json(part_));
    }
    saved_at_ = now_seconds();
    if (part_.metrics.size() < metrics_in_a_file) return;
    path_.reset();
    part_.metrics.clear();
    part_.unmeasured.clear();
  }

 private:
  Path folder_;
  Result part_;
  std::optional<Path> path_;
  bool changed_ = false;
  double saved_at_ = 0;
};

std::string why_no_figure(const Outcome& outcome) {
  if (outcome.succeeded()) return "test did not run on these two nodes";
  return outcome.timed_out ? "test hung, also in a launch of its own" : "test " + outcome.describe();
}

class LinkDriver {
 public:
  LinkDriver(const SlurmRequest& request, const std::vector<NodePair>& pairs)
      : request_(request),
        folder_{request.folder},
        binary_(own_executable().parent_path() / fmt::format("hwlimits-{}", link_benchmark)),
        files_(folder_.links(), request.run.tool),
        deadline_(now_seconds() + request.link_budget),
        rank_order_(allocated_nodes()) {
    if (!program_exists(binary_)) throw Skip("this hwlimits was built without MPI");
    for (const auto& pair : pairs) queue_.push_back(unordered(pair));
    left_.insert(queue_.begin(), queue_.end());
  }

  void run() {
    while (!left_.empty() && stop_signal() == 0 && now_seconds() < deadline_) {
      const std::size_t before = left_.size();
      auto doubtful = launch_all();
      files_.save();
      if (doubtful.empty() && left_.size() == before && now_seconds() < deadline_) doubtful = next_round();
      launch_each(doubtful);
      files_.save();
    }
    if (!left_.empty() && stop_signal() == 0)
      log_stage(fmt::format("The budget is spent; {} left for another job", counted(left_.size(), "link")));
  }

 private:
  Command command_for(const std::vector<std::string>& nodes, const std::string& name,
                      const std::string& schedule) const {
    const Path file = folder_.jobs() / fmt::format("job-{}.{}", environment("SLURM_JOB_ID"), name);
    replace_file(file, schedule);
    Command command = launcher_on(nodes, request_.run.launcher);
    append(command, Command{binary_, "--helper=" + file.string()});
    return command;
  }

  /// Returns the pairs whose two ranks were both at work on them when the launch broke.
  std::vector<NodePair> launch_all() {
    std::erase_if(queue_, [&](const NodePair& pair) { return !left_.contains(pair); });
    std::map<std::string, std::size_t> ranks;
    for (const auto& pair : queue_) ranks.insert({{pair.first, 0}, {pair.second, 0}});
    std::erase_if(rank_order_, [&](const std::string& node) { return !ranks.contains(node); });
    for (std::size_t rank = 0; rank < rank_order_.size(); ++rank) ranks[rank_order_[rank]] = rank;
    std::string schedule;
    for (const auto& pair : queue_) schedule += fmt::format("{} {}\n", ranks[pair.first], ranks[pair.second]);

    Child launch(command_for(rank_order_, "pairs", schedule), "", Stop::gently);
    Transcript transcript;
    // The budget never cuts off the first round, so that even a slow start measures every node once.
    const std::size_t enough = left_.size() - std::min(left_.size(), rank_order_.size() / 2);
    const auto out_of_time = [&] { return now_seconds() > deadline_ && left_.size() <= enough; };
    for (double heard = now_seconds(); launch.running() && stop_signal() == 0 && !out_of_time() &&
                                       now_seconds() < heard + request_.link_timeout;) {
      if (take(launch.take_lines(0.2), transcript)) heard = now_seconds();
    }
    const Outcome outcome = launch.finish(0);
    take(split(outcome.output.substr(0, outcome.output.rfind('\n') + 1), '\n'), transcript);
    // A launcher may number the nodes its own way. Figures go by the names that the ranks gave, and the next
    // schedule too.
    const auto order = transcript.nodes();
    if (std::is_permutation(order.begin(), order.end(), rank_order_.begin(), rank_order_.end()))
      rank_order_ = order;
    if (outcome.succeeded() || left_.empty() || out_of_time() || stop_signal() != 0) return {};

    std::cerr << outcome.errors;
    log_stage("The launch over all nodes " + (outcome.timed_out ? "hung" : outcome.describe()));
    auto open = transcript.last_pairs();
    std::erase_if(open, [&](const NodePair& pair) { return !left_.contains(pair); });
    return open;
  }

  /// Disjoint pairs that are left. When a launch cannot even start, they show which node is the cause.
  std::vector<NodePair> next_round() const {
    std::vector<NodePair> round;
    std::set<std::string> busy;
    for (const auto& pair : queue_) {
      if (!left_.contains(pair) || busy.contains(pair.first) || busy.contains(pair.second)) continue;
      busy.insert({pair.first, pair.second});
      round.push_back(pair);
    }
    return round;
  }

  void launch_each(const std::vector<NodePair>& pairs) {
    std::vector<Command> commands;
    for (const auto& pair : pairs) commands.push_back(command_for({pair.first, pair.second}, "pair", "0 1\n"));
    const auto outcomes = run_together(commands, request_.link_timeout);
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      Transcript transcript;
      take(split(outcomes[i].output, '\n'), transcript);
      if (stop_signal() == 0) fail(pairs[i], why_no_figure(outcomes[i]));
    }
  }

  void fail(const NodePair& pair, const std::string& reason) {
    if (left_.erase(pair) == 0) return;
    files_.add_failure(pair, reason);
    log_stage(fmt::format("{} to {}: {}", pair.first, pair.second, reason));
    for (const auto& node : {pair.first, pair.second}) {
      if (++failures_[node] == most_failures)
        std::erase_if(left_, [&](const NodePair& other) { return other.first == node || other.second == node; });
    }
  }

  /// Whether any of the lines came from a rank.
  bool take(const std::vector<std::string>& lines, Transcript& transcript) {
    const bool heard = transcript.read(lines);
    for (const auto& [pair, figures] : transcript.take_outcomes()) {
      if (!figures) {
        fail(unordered(pair), "test found that a message arrived changed");
      } else if (left_.erase(unordered(pair)) > 0) {
        files_.add(pair, *figures);
        failures_[pair.first] = failures_[pair.second] = 0;
      }
    }
    return heard;
  }

  const SlurmRequest& request_;
  FleetFolder folder_;
  Path binary_;
  LinkFiles files_;
  double deadline_;
  std::vector<std::string> rank_order_;
  std::vector<NodePair> queue_;
  std::set<NodePair> left_;
  std::map<std::string, int> failures_;
};

}  // namespace

void measure_links(const SlurmRequest& request, const std::vector<NodePair>& pairs) {
  LinkDriver(request, pairs).run();
}

}  // namespace hwlimits
