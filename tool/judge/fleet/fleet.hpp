// Which nodes and links of a cluster are slow, judged only against their like. docs/cluster.md has the rules.
#pragma once

#include <algorithm>
#include <set>
#include <unordered_map>

#include "analysis/outliers.hpp"
#include "judge/spec/spec.hpp"
#include "judge/verdict.hpp"
#include "result/metric_spec.hpp"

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

/// What the files of one folder hold, without what judging does not need.
struct Fleet {
  struct LinkMetric {
    MetricSpec spec;
    std::map<NumberPair, Readings> readings{};
  };

  /// The installed metrics, and what the results add to them.
  Vocabulary vocabulary;
  /// Each node's measurements, the fullest first.
  std::map<std::string, std::vector<Result>> nodes;
  std::vector<std::string> link_nodes;
  std::map<std::string, LinkMetric> links;
  /// Why a link gave no figure, even when tried alone.
  std::map<NodePair, std::string> broken_links;
  /// The nodes that jobs were given, and the record of the last job.
  std::set<std::string> expected;
  std::optional<Result> last_job;
  /// Messages that name a file.
  std::vector<std::string> damaged;
  std::vector<std::string> ignored;

  void add(Result result);
  /// The unordered pairs that have a figure, sorted.
  std::vector<NumberPair> measured_pairs() const;
  std::uint32_t number_of(const std::string& node);

 private:
  std::unordered_map<std::string, std::uint32_t> numbers_;
};

struct Slowness {
  MetricSpec metric;
  std::string on;
  std::string benchmark;
  double value;
  Norm norm;
  std::size_t measurements;
};

struct OddFact {
  std::string subject;
  std::string value;
  std::string usual;
};

struct NodeFault {
  std::vector<Slowness> slow;
  /// Benchmarks that failed here and ran on its peers.
  std::vector<BenchmarkRun> failed;
  /// What is wrong with its links, or which lines of a spec it fails.
  std::vector<std::string> others;
  std::vector<OddFact> odd_facts;
  std::vector<std::string> warnings;
};

struct LinkFault {
  NodePair nodes;
  std::vector<Slowness> slow{};
  /// Why it gave no figure.
  std::string reason{};
};

struct Group {
  std::string hardware;
  std::vector<std::string> nodes;
};

/// One metric across a group.
struct Spread {
  std::size_t group;
  MetricSpec metric;
  std::string on;
  Norm norm;
  std::vector<std::pair<std::string, double>> values;
};

struct FleetVerdict {
  std::vector<Group> groups;
  std::vector<Spread> spreads;
  std::map<std::string, NodeFault> bad_nodes;
  std::vector<LinkFault> bad_links;
  /// Sets of nodes that reach each other well and the rest badly.
  std::vector<std::string> bad_paths;
  std::vector<std::string> missing;
  /// The nodes that could not be judged in full, by the reason; the list is empty for a reason that names none.
  std::map<std::string, std::vector<std::string>> doubts;
  std::vector<std::string> notes;
  std::size_t measured_links = 0;
  /// What a second measurement could clear: each node's benchmarks, and links.
  std::map<std::string, std::set<std::string>> nodes_to_repeat;
  std::set<NodePair> links_to_repeat;

  /// A reason for no verdict, with the node that it concerns, if any.
  void doubt(const std::string& reason) { doubts.try_emplace(reason); }
  void doubt(const std::string& reason, const std::string& node) { doubts[reason].push_back(node); }
  std::vector<std::string> nodes_at_fault() const;
  Verdict verdict() const;
};

/// With a spec, each node must also meet it, and then needs no peers to be judged.
FleetVerdict judge_fleet(const Fleet& fleet, const std::optional<Spec>& spec = {});

/// The parts of judge_fleet, in its order.
void judge_nodes(const Fleet& fleet, bool needs_peers, FleetVerdict& verdict);
void judge_links(const Fleet& fleet, FleetVerdict& verdict);

}  // namespace hwlimits
