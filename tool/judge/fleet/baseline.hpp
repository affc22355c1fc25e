// An earlier folder of the same cluster, cut down to what a later one is held against.
#pragma once

#include "judge/fleet/slow_figures.hpp"

namespace hwlimits {

struct Baseline {
  /// When its middle node was measured.
  std::string date;
  /// With their facts only.
  std::map<std::string, Result> machines;
  /// Each node's best reading, by figure and by the conditions that change its meaning.
  std::map<FigureKey, std::map<Fields, std::vector<std::pair<std::string, double>>>> figures;
  /// Of the fabric as a whole.
  std::map<std::string, Metric> whole;
  /// Each link's best reading, by metric. The pairs are sorted, and number `link_nodes`.
  std::map<std::string, std::vector<std::pair<NumberPair, double>>> links;
  std::vector<std::string> link_nodes;
  /// Messages that name a file.
  std::vector<std::string> damaged;
};

Baseline baseline_of(Fleet fleet);

}  // namespace hwlimits
