// Full load for a long time, in turns without a pause. `--sustain` records its rates, to show what heat and power
// limits take away. A burn-in takes the same turns with loads that check every answer, and reports each round.
#pragma once

#include <functional>

#include "harness/benchmark.hpp"

namespace hwlimits {

struct LoadTurn {
  /// This is its share of each round.
  double share;
  /// It works for about that many seconds.
  std::function<void(double seconds)> work;
};

double sustain_seconds(const Lab& lab);

/// Takes the turns in rounds of that length, for the time that was asked and then until `is_done`.
void hold_load(const Lab& lab, double round_seconds, const std::vector<LoadTurn>& turns,
               const std::function<bool()>& is_done = {});

struct SustainedLoad {
  MetricSpec metric;
  /// It works for about that many seconds, and returns its rate.
  std::function<double(double seconds)> rate;
};

/// Holds the two loads, three quarters of the time at `compute`, which draws the most
/// power. Each gets a curve against time, and a metric from the last quarter with the rate of the start among its
/// conditions.
void sustain(Lab& lab, const SustainedLoad& compute, const SustainedLoad& memory, const Fields& conditions);

}  // namespace hwlimits
