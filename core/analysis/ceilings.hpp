// Other work only slows a kernel, and it comes in bursts. So the hardware's own figure is among the best of many
// brief timings, and not in their middle. docs/noise.md has the method.
#pragma once

#include <vector>

#include "result/figure.hpp"
#include "result/metric_spec.hpp"

namespace hwlimits {

inline constexpr const char* ceiling_statistic = "ceiling";

/// An interval spans the best five observations. If two runs are alike, the five best of both together all belong
/// to one given run at most once in 2^5 times, whatever the distribution: Rosenbaum's test of exceedances.
inline constexpr std::size_t ceiling_witnesses = 5;

/// The indices of the values, with that of the best first.
std::vector<std::size_t> best_first(const std::vector<double>& values, Better better);

/// Which of so many observations is the ceiling, counted from 0 for the best. It is their 99th percentile, but from
/// four on never the very best, so that nothing counts that happened only once.
std::size_t ceiling_rank(std::size_t count);

/// Of quanta that did equal work. `typical` is all their work over all their time.
Figure ceiling_of(const std::vector<double>& quanta, Better better);

/// Marks the median or the tail of one stretch as a figure of which the calmest stretch counts.
Figure of_calmest_stretch(Figure figure);

/// Joins stretches or passes, each with a `typical`. The interval reaches from the fifth calmest to the best that
/// any of them allows. `calmest_first` is their order, which by default goes by their values.
Figure calmest_of(const std::vector<Figure>& stretches, Better better, std::vector<std::size_t> calmest_first = {});

}  // namespace hwlimits
