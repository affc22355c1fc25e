// Which nodes and links of a cluster are at fault.
#pragma once

#include "judge/fleet/fleet.hpp"
#include "judge/spec/spec.hpp"
#include "judge/verdict.hpp"

namespace hwlimits {

struct Slowness {
  MetricSpec metric;
  Place on;
  std::string benchmark;
  double value;
  Norm norm;
  std::size_t measurements;
  /// Of the card, or of the two cards, at that place.
  std::string pci_address{};
};

struct OddFact {
  std::string subject;
  std::string value;
  std::string usual;
};

/// A fact in which some nodes differ from the rest of their group, or from their own past.
struct FactDifference {
  OddFact fact;
  std::vector<std::string> nodes;
};

struct NamedFault {
  enum class Kind {
    /// Something is lost, broken or counts errors, and the text names the piece.
    part,
    /// The text has a measured value, which differs a little between nodes that share the fault.
    figure,
    /// It is a line of the spec, which may only repeat what another fault says.
    line
  };

  /// Of the metric or the fact that shows it.
  std::string id;
  std::string text;
  Kind kind = Kind::figure;
  Place on = host;
};

struct NodeFault {
  std::vector<Slowness> slow;
  /// Against its own figures in the baseline, which are their norms' typical values.
  std::vector<Slowness> slower;
  /// Benchmarks that failed here and ran on its peers.
  std::vector<BenchmarkRun> failed;
  /// What it has lost, what is wrong with its links, and which health checks or lines of a spec it fails.
  std::vector<NamedFault> others;
  std::vector<OddFact> odd_facts;
  std::vector<std::string> warnings;
};

/// Figures that may only have dipped.
struct NodeSuspect {
  std::vector<Slowness> slow;
  std::vector<Slowness> slower;
};

struct LinkFault {
  NodePair nodes;
  std::vector<Slowness> slow{};
  /// Why it gave no figure.
  std::string reason{};
  /// It is so much slower than its nodes' other links that no fault of a node explains it.
  bool stands_out = false;
};

struct Group {
  std::string hardware;
  std::vector<std::string> nodes;
  /// What most of them have; 0 where unknown.
  double ram_size = 0;
};

/// One metric across a group.
struct Spread {
  std::size_t group;
  MetricSpec metric;
  Place on;
  Norm norm;
  /// The names are the fleet's own.
  std::vector<std::pair<const std::string*, double>> values;
};

/// The links of one tier: within a switch, between switches, and so on.
struct Tier {
  std::size_t links = 0;
  std::optional<double> latency{};
  std::optional<double> bandwidth{};
};

struct FabricShape {
  /// Such as "3 switches of 16, 2:1 between them". Empty without links.
  std::string text;
  /// "slurm", "latency" or "bandwidth"; empty where no tiers show.
  std::string source;
  /// The nodes of each switch, with neighbouring switches together.
  std::vector<std::vector<std::string>> switches;
  std::vector<Tier> tiers;
  /// What the figures of the whole fabric say, a sentence each.
  std::vector<std::string> loaded;
};

struct BaselineChanges {
  std::string date;
  std::size_t nodes = 0;
  /// Figures that are slower all over the fleet, as its typical values now and then.
  std::vector<Slowness> fleet_wide;
  std::vector<FactDifference> facts;
};

/// One line of a spec, over the whole fleet.
struct ContractLine {
  Requirement line;
  Verdict verdict = Verdict::not_measured;
  /// The worst that was measured, with where.
  std::string evidence{};
  /// How many nodes got each verdict. A line on the fabric or the storage as a whole has none.
  std::map<Verdict, std::size_t> nodes{};
};

struct Contract {
  std::string name;
  std::vector<ContractLine> lines{};
};

struct FleetVerdict {
  /// When the first and the last node was measured.
  std::string earliest;
  std::string latest;
  std::vector<Group> groups;
  std::vector<Spread> spreads;
  FabricShape fabric;
  std::size_t measured_links = 0;

  std::map<std::string, NodeFault> bad_nodes;
  std::vector<LinkFault> bad_links;
  /// Faults of the fabric that no one node or link explains.
  std::vector<std::string> bad_paths;
  std::map<std::string, NodeSuspect> suspects;
  std::vector<LinkFault> suspect_links;
  std::vector<FactDifference> differences;
  std::optional<BaselineChanges> baseline;
  std::optional<Contract> contract;

  std::vector<std::string> missing;
  /// The nodes that could not be judged in full, by the reason; the list is empty for a reason that names none.
  std::map<std::string, std::vector<std::string>> doubts;
  std::vector<std::string> notes;
  std::set<std::string> stale;
  /// The nodes that one measurement found slow, and another did not.
  std::set<std::string> cleared;
  /// What another measurement could clear: each node's benchmarks, and links.
  std::map<std::string, std::set<std::string>> nodes_to_repeat;
  std::set<NodePair> links_to_repeat;

  /// A reason for no verdict, with the node that it concerns, if any.
  void doubt(const std::string& reason) { doubts.try_emplace(reason); }
  void doubt(const std::string& reason, const std::string& node) { doubts[reason].push_back(node); }
  void blame(const std::string& node, NamedFault fault) { bad_nodes[node].others.push_back(std::move(fault)); }
  std::vector<std::string> nodes_at_fault() const;
  std::vector<std::string> suspect_nodes() const;
  Verdict verdict() const;
};

/// What a node has measured together with others, and not by itself.
std::vector<const Metric*> latest_extras(const Fleet& fleet, const std::string& node);
/// All that was measured of a node, with the best of each figure's measurements.
Result best_of(const Fleet& fleet, const std::string& node);

struct Baseline;

/// With a spec, each node must also meet it. With that or a baseline, a node needs no peers to be judged. The
/// verdict points into the fleet.
FleetVerdict judge_fleet(const Fleet& fleet, const std::optional<Spec>& spec = {},
                         const Baseline* baseline = nullptr);

/// It has the missing nodes too.
std::map<std::string, Verdict> node_verdicts(const Fleet& fleet, const FleetVerdict& verdict);

}  // namespace hwlimits
