// The latency ladder: sweeping a chain over sizes, and naming the levels that the curve shows.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "harness/lab.hpp"
#include "memory/chain.hpp"
#include "result/plateaus.hpp"

namespace hwlimits {

/// From 4 KiB. Past 64 MiB, where each size is costly to link, there is a quarter of the steps.
std::vector<Bytes> ladder_sizes(Bytes largest, unsigned per_octave);

/// Goes over all the sizes `passes` times, so that drift cannot imitate a step. Large sizes are costly to link
/// and sit out some passes. The last size gets extra samples.
std::vector<Point> sweep_latency(const Lab& lab, Chain& chain, const std::vector<Bytes>& sizes, std::size_t passes,
                                 const std::function<void(Bytes)>& link);

using Levels = std::array<std::optional<Plateau>, cache_levels>;

/// The plateaus that are caches, by level. Their sizes and latencies come from the curve alone; the OS's sizes
/// only keep a level that does not show from passing its name to the next.
Levels name_levels(const std::vector<Point>& curve, const std::array<Cache, cache_levels>& reported);

}  // namespace hwlimits
