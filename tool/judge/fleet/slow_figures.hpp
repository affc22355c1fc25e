// Tells a node's lasting faults from the dips that healthy figures take.
#pragma once

#include "judge/fleet/fleet.hpp"
#include "judge/fleet/fleet_verdict.hpp"

namespace hwlimits {

// Nodes' figures, sorted so that those which can be compared stand together.

/// All that one node measured of one figure.
struct NodeReadings {
  /// The fleet's own string.
  const std::string* node;
  Readings readings{};
  /// Their better end, widened by what other work on the node can explain.
  double allowing_disturbance = 0;
  bool is_lower_bound = false;
};

/// One metric at one place, measured in one way.
struct FigureColumn {
  /// Its id, unit, direction and label.
  MetricSpec metric{};
  std::string benchmark{};
  std::vector<NodeReadings> nodes{};
};

struct FigureKey {
  Place on;
  std::string id;
  auto operator<=>(const FigureKey&) const = default;
};

/// By the conditions that change a figure's meaning.
using FigureTable = std::map<FigureKey, std::map<Fields, FigureColumn>>;

/// Only figures that are steady enough to drain a node on. Each column has its nodes in the order given.
FigureTable figure_table(const Fleet& fleet, const std::vector<std::string>& nodes);

struct SlowFigure {
  const std::string* node;
  Slowness slow;
  /// Whether all its measurements gave the same.
  bool is_repeatable;
  bool is_fault = false;
};

/// Collects the slow figures of one group of nodes, and then weighs them together.
class SlowFigures {
 public:
  SlowFigures(const Fleet& fleet, const Group& group, FleetVerdict& verdict)
      : fleet_(fleet), group_(group), verdict_(verdict) {}

  /// Holds each node's readings to the norm. One that is slow with an excuse becomes a doubt at once.
  void examine(const Place& on, const FigureColumn& column, const Norm& norm);
  /// Marks the faults, and asks for another measurement where that could change the verdict.
  std::vector<SlowFigure> settle();

 private:
  std::string excuse_of(const NodeReadings& own, const FigureColumn& column, const Norm& norm,
                        bool are_bounds) const;
  /// Whether it marked any.
  bool mark_faults();

  const Fleet& fleet_;
  const Group& group_;
  FleetVerdict& verdict_;
  std::vector<SlowFigure> found_;
  /// The losses of figures that another measurement has cleared.
  std::vector<double> known_dips_;
  std::size_t figures_ = 0;
  std::size_t measurements_ = 0;
  /// How many figures a node has in each set of related ones.
  std::map<std::string, std::size_t> family_sizes_;
};

}  // namespace hwlimits
