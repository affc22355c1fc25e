// A fleet's links, each with its tier. Nodes are numbered in the natural order of their names.
#pragma once

#include "judge/fleet/fleet_verdict.hpp"
#include "judge/fleet/switches.hpp"

namespace hwlimits {

/// One direction of a link, or both for a round trip.
struct LinkFigure {
  std::uint32_t from;
  std::uint32_t to;
  std::size_t tier;
  const Readings* readings;

  double value() const { return readings->best; }
};

/// What a node's nearest links say of it.
struct BestLink {
  std::size_t tier = 0;
  /// Absent for a node with no link.
  std::optional<double> value{};
};

/// All links' figures of one metric.
struct LinkFigureSet {
  MetricSpec metric;
  std::vector<LinkFigure> figures{};
  std::vector<BestLink> best_links{};

  bool is_latency() const { return metric.unit == unit::seconds; }
  /// Scatter and switch hops under a microsecond cost a program little.
  bool matters(double value, const Norm& norm) const {
    return !is_latency() || value - norm.typical > std::max(1e-6, norm.typical / 2);
  }
  /// Nearly the best, which one lucky figure among many does not decide.
  double best_among(std::vector<double> values) const;
  /// For each of so many nodes, the figures that begin or end there.
  std::vector<std::vector<const LinkFigure*>> by_node(std::size_t nodes) const;
};

struct Fabric {
  Fabric(const Fleet& fleet, const std::vector<Group>& groups);

  std::vector<std::string> names;
  /// Each node's group. One without a result counts with the largest.
  std::vector<std::size_t> kinds;
  Switches switches;
  /// As in FabricShape.
  std::string source;
  std::vector<LinkFigureSet> sets;
  /// How many figures are judged in all.
  std::size_t comparisons = 0;

  /// Null where the fleet has none.
  const LinkFigureSet* set_in(std::string_view base_unit) const;
  std::pair<std::size_t, std::size_t> kinds_of(const LinkFigure& figure) const {
    return std::minmax({kinds[figure.from], kinds[figure.to]});
  }
  NodePair names_of(const LinkFigure& figure) const { return unordered({names[figure.from], names[figure.to]}); }
  /// The hostlist of the nodes under one switch.
  std::string nodes_under(std::uint32_t number, std::size_t tier) const;

 private:
  void find_switches(const Fleet& fleet);
};

/// What one step of judging the links has explained, so that the next leaves it out.
struct Explained {
  /// By node: its adapter is at fault.
  std::vector<bool> adapters;
  /// By tier and number, the switches whose uplinks are slow.
  std::set<std::pair<std::size_t, std::uint32_t>> uplinks{};

  bool has_adapter_of(const LinkFigure& figure) const { return adapters[figure.from] || adapters[figure.to]; }
};

/// The steps, in their order.
void judge_adapters(const Fabric& fabric, Explained& explained, FleetVerdict& verdict);
void judge_link_rates(const Fleet& fleet, const Fabric& fabric, Explained& explained, FleetVerdict& verdict);
void judge_uplinks(const Fabric& fabric, Explained& explained, FleetVerdict& verdict);
/// Returns those at fault, and lists the suspects.
std::map<NodePair, LinkFault> find_slow_links(const Fabric& fabric, const Explained& explained,
                                              FleetVerdict& verdict);
FabricShape describe_fabric(const Fabric& fabric, const Explained& explained);
/// The figures of all nodes at once.
void judge_load(const Fleet& fleet, FleetVerdict& verdict);

/// A tree that is built to carry less between switches than within them is normal up to 3:1.
inline constexpr double most_blocking = 3.5;
/// Under a tenth of a link's rate is no tree that anybody builds, however many tiers it has.
inline constexpr double least_speed_of_any_tier = 0.1;
/// Such as "2:1" or "2.5:1".
std::string blocking_text(double ratio);

}  // namespace hwlimits
