// A fleet's faults in words.
#pragma once

#include "judge/fleet/fleet_verdict.hpp"
#include "render/document.hpp"

namespace hwlimits {

/// Each has a place for the value that a figure is held against.
inline constexpr const char* against_peers = "a typical {}";
inline constexpr const char* against_past = "{} in the baseline";

std::string slow_text(const Slowness& slow, const char* yardstick, const std::string& basis);
/// The first few.
std::vector<std::string> slow_lines(const std::vector<Slowness>& slow, const char* yardstick);

struct FaultLine {
  NamedFault fault;
  /// Only a slow figure has one.
  double loss = 0;
};

/// What is wrong with a node. Where several rules have seen the same, only the most telling one's words are given.
std::vector<FaultLine> fault_lines(const NodeFault& fault);

/// Whether the node's fault is that of this fact, which then needs no line of its own.
bool is_said_by(const NodeFault& fault, const OddFact& fact);

/// An entry for each fault, with the nodes that share it and its likely cause.
List node_fault_entries(const Fleet& fleet, const FleetVerdict& verdict);

}  // namespace hwlimits
