// Drives hwlimits-mpi-links over the job's nodes. One launch takes all the pairs, because a launch costs far more
// than a pair. When it hangs or dies, the pairs that were under way each get a launch of their own, which shows
// which of them is broken, and the rest go on in a new launch.
#include "cluster/links.hpp"

#include <iostream>

#include "cluster/fabric_files.hpp"
#include "cluster/transcript.hpp"
#include "machine/clock.hpp"
#include "machine/programs.hpp"
#include "runner/catalog.hpp"

namespace hwlimits {
namespace {

/// After this many broken links in a row, more would say nothing new about a node and would only cost time.
constexpr int most_failures = 3;

class SavedLinks : public LinkListener {
 public:
  explicit SavedLinks(const SlurmRequest& request) : files_(request) {}

  void measured(const NodePair& pair, const LinkFigures& figures) override {
    for (const auto& metric :
         link_metrics(Place::node(pair.first), Place::node(pair.second), figures, "cross-node"))
      files_.add(metric);
  }
  void failed(const NodePair& pair, const std::string& reason) override {
    files_.add(Unmeasured{mpi_metric::link_latency.id,
                          Place::pair(Place::node(pair.first), Place::node(pair.second)), link_benchmark, reason});
  }
  void save() override { files_.save(); }

 private:
  FabricFiles files_;
};

std::string why_no_figure(const Outcome& outcome) {
  if (outcome.succeeded()) return "test did not run on these two nodes";
  return outcome.timed_out ? "test hung, also in a launch of its own" : "test " + outcome.describe();
}

class LinkDriver {
 public:
  LinkDriver(const SlurmRequest& request, const LinkTest& test, LinkListener& listener)
      : request_(request),
        role_(test.port.empty() ? "" : "port=" + test.port + ","),
        listener_(listener),
        deadline_(test.deadline),
        rank_order_(allocated_nodes()) {
    for (const auto& pair : test.pairs) queue_.push_back(unordered(pair));
    left_.insert(queue_.begin(), queue_.end());
  }

  void run_one_at_a_time() {
    for (const auto& pair : queue_) {
      if (stop_signal() == 0 && now_seconds() < deadline_) launch_each({pair});
      listener_.save();
    }
  }

  void run() {
    while (!left_.empty() && stop_signal() == 0 && now_seconds() < deadline_) {
      const std::size_t before = left_.size();
      auto doubtful = launch_all();
      listener_.save();
      if (doubtful.empty() && left_.size() == before && now_seconds() < deadline_) doubtful = next_round();
      launch_each(doubtful);
      listener_.save();
    }
    if (!left_.empty() && stop_signal() == 0)
      log_stage(fmt::format("The budget is spent; {} left for another job", counted(left_.size(), "link")));
  }

 private:
  /// Returns the pairs whose two ranks were both at work on them when the launch broke.
  std::vector<NodePair> launch_all() {
    std::erase_if(queue_, [&](const NodePair& pair) { return !left_.contains(pair); });
    std::map<std::string, std::size_t> ranks;
    for (const auto& pair : queue_) ranks.insert({{pair.first, 0}, {pair.second, 0}});
    std::erase_if(rank_order_, [&](const std::string& node) { return !ranks.contains(node); });
    for (std::size_t rank = 0; rank < rank_order_.size(); ++rank) ranks[rank_order_[rank]] = rank;
    std::string schedule;
    for (const auto& pair : queue_) schedule += fmt::format("{} {}\n", ranks[pair.first], ranks[pair.second]);

    Child launch(link_command(request_, rank_order_, role_, schedule), "", Stop::gently);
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
    for (const auto& pair : pairs)
      commands.push_back(link_command(request_, {pair.first, pair.second}, role_, "0 1\n"));
    const auto outcomes = run_together(commands, request_.link_timeout);
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      Transcript transcript;
      take(split(outcomes[i].output, '\n'), transcript);
      if (stop_signal() == 0) fail(pairs[i], why_no_figure(outcomes[i]));
    }
  }

  void fail(const NodePair& pair, const std::string& reason) {
    if (left_.erase(pair) == 0) return;
    listener_.failed(pair, reason);
    log_stage(fmt::format("{} to {}: {}", pair.first, pair.second, reason));
    for (const auto& node : {pair.first, pair.second}) {
      if (++failures_[node] == most_failures)
        std::erase_if(left_, [&](const NodePair& other) { return other.first == node || other.second == node; });
    }
  }

  /// Whether any of the lines came from a rank.
  bool take(const std::vector<std::string>& lines, Transcript& transcript) {
    const bool heard = transcript.read(lines);
    for (const auto& pair : transcript.take_carried()) listener_.carried(pair);
    for (const auto& [pair, figures] : transcript.take_outcomes()) {
      if (!figures) {
        fail(unordered(pair), "test found that a message arrived changed");
      } else if (left_.erase(unordered(pair)) > 0) {
        listener_.measured(pair, *figures);
        failures_[pair.first] = failures_[pair.second] = 0;
      }
    }
    return heard;
  }

  const SlurmRequest& request_;
  std::string role_;
  LinkListener& listener_;
  double deadline_;
  std::vector<std::string> rank_order_;
  std::vector<NodePair> queue_;
  std::set<NodePair> left_;
  std::map<std::string, int> failures_;
};

}  // namespace

Command link_command(const SlurmRequest& request, const std::vector<std::string>& nodes, const std::string& role,
                     const std::string& content) {
  const Path binary = benchmark_binary(link_benchmark);
  if (!program_exists(binary)) throw Skip("this hwlimits was built without MPI");
  // A network file system may serve a node the old content of a name that it has seen, so each content has its own.
  const Path file =
      FleetFolder{request.folder}.jobs() /
      fmt::format("job-{}.{:08x}.pairs", environment("SLURM_JOB_ID"), std::hash<std::string>()(content) >> 32);
  replace_file(file, content);
  Command command = launcher_on(nodes, request.run.launcher, StepGpus::none);
  append(command, Command{binary, "--helper=" + role + file.string()});
  return command;
}

void test_links(const SlurmRequest& request, const LinkTest& test, LinkListener& listener) {
  LinkDriver driver(request, test, listener);
  test.one_at_a_time ? driver.run_one_at_a_time() : driver.run();
}

void measure_links(const SlurmRequest& request, const LinkTest& test) {
  SavedLinks saved(request);
  test_links(request, test, saved);
}

}  // namespace hwlimits
