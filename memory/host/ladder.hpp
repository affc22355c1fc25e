// The latency ladder: sweeping a chain over sizes, and naming the levels that the curve shows.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "analysis/plateaus.hpp"
#include "harness/lab.hpp"
#include "workloads/chain.hpp"

namespace hwlimits {

/// Short enough for most samples to fall between two timer interrupts.
inline constexpr double brief_sample = 0.15e-3;

/// RAM creeps upward as page walks lengthen, so its first stretch can look like a cache. No L3 is this slow.
inline constexpr double slowest_cache = 65e-9;

/// From 4 KiB. Past 64 MiB, where each size is costly to link, there is a quarter of the steps.
std::vector<Bytes> ladder_sizes(Bytes largest, unsigned per_octave);

/// The seconds a load takes, in samples of about that length, with the chain as it is linked.
Figure chase(const Lab& lab, Chain& chain, std::size_t samples, double sample_seconds);

std::vector<Point> sweep_latency(const Lab& lab, Chain& chain, const std::vector<Bytes>& sizes,
                                 const std::function<void(Bytes)>& link);

/// A fully random chain up to `largest`: two sizes an octave, and more where the curve rises.
std::vector<Point> climb_ladder(const Lab& lab, Chain& chain, Bytes largest);

using Levels = std::array<std::optional<Plateau>, cache_levels>;

/// The plateaus that are caches, by level, from the curve alone.
Levels name_levels(const std::vector<Point>& curve);

}  // namespace hwlimits
