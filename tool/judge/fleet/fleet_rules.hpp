// The parts of judge_fleet, in its order. Each has a file of its own.
#pragma once

#include <functional>

#include "judge/fleet/fleet_verdict.hpp"

namespace hwlimits {

/// Dates the fleet, and doubts the nodes whose results are stale, unfinished, partial or empty.
void judge_records(const Fleet& fleet, FleetVerdict& verdict);
/// Forms the groups, and blames the nodes that have lost a part.
void group_nodes(const Fleet& fleet, FleetVerdict& verdict);
void judge_links(const Fleet& fleet, FleetVerdict& verdict);
void judge_nodes(const Fleet& fleet, const std::function<bool(const std::string&)>& needs_peers,
                 FleetVerdict& verdict);
void judge_health(const Fleet& fleet, FleetVerdict& verdict);
/// By their own figures, rates and error counters.
void judge_ports(const Fleet& fleet, FleetVerdict& verdict);
void judge_by_spec(const Spec& spec, const Fleet& fleet, FleetVerdict& verdict);
void judge_against(const Baseline& baseline, const Fleet& fleet, FleetVerdict& verdict);
/// Doubts the names that several results claim.
void judge_names(const Fleet& fleet, FleetVerdict& verdict);
void list_differences(const Fleet& fleet, FleetVerdict& verdict);

/// Whether other jobs may have shared the node's CPUs or memory.
bool was_shared(const Result& result);

// Facts in which nodes differ: drivers, firmware, kernels and settings.

/// Whether it describes how the node is built or set up, and not one run or one piece's identity.
inline bool is_lasting_fact(const Fact& fact) { return spec_of(fact.id).lifespan == Lifespan::lasting; }

/// Gathers like differences into one entry.
class FactDifferences {
 public:
  /// Those of one node: each of its facts, with the value that it was expected to have.
  void add(const Result& result, const std::vector<std::pair<const Fact*, const Fact*>>& own_and_usual);
  std::vector<FactDifference> list() const;

 private:
  /// By subject, value and usual value.
  std::map<std::array<std::string, 3>, std::vector<std::string>> nodes_;
};

}  // namespace hwlimits
