// A machine's runs, or a cluster's folders, against their dates.
#pragma once

#include "judge/compare/compare.hpp"
#include "judge/fleet/fleet_verdict.hpp"

namespace hwlimits {

/// A fleet's runs have this name.
inline constexpr const char* cluster_history_name = "The cluster";

struct FigureChange {
  /// The first run that has the new level.
  std::size_t run;
  Change change;
  double before;
  double after;
  /// False where no later run could confirm it.
  bool is_confirmed;
};

struct FigureHistory {
  /// It has a cell for each run.
  Row row;
  std::vector<FigureChange> changes{};
};

/// The runs are in the order of their dates. A figure has changed where `compare` tells a run, and the next too,
/// from those since its last change.
std::vector<FigureHistory> history_of(const std::vector<Result>& runs, const Vocabulary& vocabulary);

/// The fleet as one run: the typical node of its largest group, its typical link, and the figures of all at once.
Result typical_of(const Fleet& fleet, const FleetVerdict& verdict);

}  // namespace hwlimits
