// Full load for a long time, to show what heat and power limits take away.
#pragma once

#include <functional>

#include "harness/benchmark.hpp"

namespace hwlimits {

struct SustainedLoad {
  MetricSpec metric;
  /// Works for about that many seconds, and returns its rate.
  std::function<double(double seconds)> rate;
};

double sustain_seconds(const Lab& lab);

/// Takes turns at the two loads without a pause, three quarters of the time at `compute`, which draws the most
/// power. Each gets a curve against time, and a metric from the last quarter with the rate of the start among its
/// conditions.
void sustain(Lab& lab, const SustainedLoad& compute, const SustainedLoad& memory, const Fields& conditions);

}  // namespace hwlimits
