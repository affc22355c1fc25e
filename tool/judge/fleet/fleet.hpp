// What the files of one folder hold, without what judging does not need.
#pragma once

#include <algorithm>
#include <set>
#include <unordered_map>

#include "analysis/peers.hpp"
#include "judge/vocabulary.hpp"

namespace hwlimits {

/// A directed pair of node names.
using NodePair = std::pair<std::string, std::string>;
inline NodePair unordered(const NodePair& pair) {
  return pair.first < pair.second ? pair : NodePair(pair.second, pair.first);
}

/// The same by the nodes' numbers in Fleet::link_nodes: a million pairs of strings would not fit.
using NumberPair = std::pair<std::uint32_t, std::uint32_t>;
inline bool holds_pair(const std::vector<NumberPair>& sorted, std::uint32_t a, std::uint32_t b) {
  return std::binary_search(sorted.begin(), sorted.end(), NumberPair(std::min(a, b), std::max(a, b)));
}

/// The name of the results that hold what a job measures between nodes.
inline constexpr const char* fabric_result_name = "links";
/// How much a port's error counters rose during the link test. Its conditions name the counters.
inline constexpr const char* port_errors_id = "net.errors";
/// A job's record has this finding where data between nodes arrived changed.
inline constexpr const char* wrong_output_id = "slurm.wrong_output";
/// Whether it is a pair of anything but two GPUs.
bool is_host_pair(const Place& place);

/// A result that is this much older than its peers says little of the node today.
inline constexpr double stale_days = 7;
/// Since 1970; nothing for a result without a date.
std::optional<double> day_of(const std::string& started);

struct Fleet {
  struct LinkMetric {
    MetricSpec spec;
    std::map<NumberPair, Readings> readings{};
  };
  struct Origin {
    std::string file;
    std::string started;
    bool is_named_after_node;
  };
  /// What was measured of one node together with others, such as its adapters.
  struct Extras {
    std::vector<Metric> metrics;
    std::vector<Unmeasured> unmeasured;
  };

  /// The installed metrics, and what the results add to them.
  Vocabulary vocabulary;
  /// Whether to keep the figures between a node's cores and between its NUMA nodes, which are many and not judged.
  bool keeps_all_pairs = false;
  /// Each node's measurements, the fullest first.
  std::map<std::string, std::vector<Result>> nodes;
  /// The files under each name that are not marked as second measurements.
  std::map<std::string, std::vector<Origin>> origins;
  /// Each node's real name without its digits, which tells kinds of node apart. It is never shown.
  std::map<std::string, std::string> name_stems;
  std::map<std::string, Extras> extras;
  /// The latest figures of the fabric as a whole, such as mpi.bisection.
  std::map<std::string, Metric> whole;
  /// The curves that came with them.
  std::map<std::string, Curve> whole_curves;

  std::vector<std::string> link_nodes;
  std::map<std::string, LinkMetric> links;
  /// By node, the lowest peak rate that its links' figures state.
  std::map<std::string, double> link_limits;
  /// Why a link gave no figure, even when tried alone.
  std::map<NodePair, std::string> broken_links;
  /// Of results that were measured between nodes by hand.
  std::vector<BenchmarkRun> failed_between_nodes;

  /// The nodes that jobs were given, and the record of the last job.
  std::set<std::string> expected;
  std::optional<Result> last_job;
  /// Messages that name a file.
  std::vector<std::string> damaged;
  std::vector<std::string> ignored;

  /// `real_name` is for a result that has a stand-in for its name, since the rules read names too.
  void add(Result result, const std::string& file = {}, bool is_repeat = false,
           std::optional<std::string> real_name = {});
  /// After each batch of results. Drops what a node's newer result has outdated.
  void finish();
  /// Files are often named after their nodes.
  void forget_file_names();

  const Result& result_of(const std::string& node) const { return nodes.at(node).front(); }
  bool has_extra(const std::string& node, const std::string& id) const;
  /// The unordered pairs that have a figure, sorted.
  std::vector<NumberPair> measured_pairs() const;
  std::uint32_t number_of(const std::string& node);

 private:
  void add_job(Result record);
  /// Whether it had any.
  bool take_links(const Result& result);
  bool take_extras(const Result& result);
  void add_node(Result result);

  std::unordered_map<std::string, std::uint32_t> numbers_;
  /// By node, and by the start of their result.
  std::map<std::string, std::map<std::string, Extras>> dated_extras_;
  std::map<std::string, std::string> whole_dates_;
};

}  // namespace hwlimits
