// Names the caches that a curve of latency against working set shows.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "analysis/plateaus.hpp"
#include "machine/topology.hpp"

namespace hwlimits {

/// RAM creeps upward as page walks lengthen, so its first stretch can look like a cache. No L3 is this slow.
inline constexpr double slowest_cache = 65e-9;

using Levels = std::array<std::optional<Plateau>, cache_levels>;

/// The plateaus that are caches, by level, from the curve alone. A level whose end the curve does not show is
/// absent.
Levels name_levels(const std::vector<Point>& curve);

}  // namespace hwlimits
