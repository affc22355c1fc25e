#include "memory/ladder.hpp"

#include <algorithm>

#include "harness/sampling.hpp"

namespace hwlimits {

std::vector<Bytes> ladder_sizes(Bytes largest, unsigned per_octave) {
  auto sizes = size_sweep(4 * KiB, std::min(largest, 64 * MiB), per_octave);
  for (const Bytes size : size_sweep(64 * MiB, largest, std::max(1U, per_octave / 4))) {
    if (size > sizes.back() && (size == largest || size < largest / 4 * 3)) sizes.push_back(size);
  }
  return sizes;
}

std::vector<Point> sweep_latency(const Lab& lab, Chain& chain, const std::vector<Bytes>& sizes, std::size_t passes,
                                 const std::function<void(Bytes)>& link) {
  std::vector<std::vector<double>> samples(sizes.size());
  std::vector<std::uint64_t> loads(sizes.size());
  for (std::size_t pass = 0; pass < passes; ++pass) {
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const bool last = i + 1 == sizes.size();
      const std::size_t every = std::min(passes, sizes[i] <= 64 * MiB ? 1 : sizes[i] <= 256 * MiB ? 2 : passes);
      if (pass % every != 0) continue;
      const std::size_t visits = (passes + every - 1) / every;
      link(sizes[i]);
      if (pass == 0) loads[i] = chain.loads_for(lab.sample_seconds(last ? 5e-3 : 1e-3));
      const std::size_t wanted = last ? lab.samples() : lab.point_samples();
      for (std::size_t taken = 0; taken * visits < wanted; ++taken)
        samples[i].push_back(chain.seconds_per_load(loads[i]));
    }
  }
  std::vector<Point> curve;
  for (std::size_t i = 0; i < sizes.size(); ++i)
    curve.push_back({static_cast<double>(sizes[i]), median_of(samples[i])});
  return curve;
}

Levels name_levels(const std::vector<Point>& curve, const std::array<Cache, cache_levels>& reported) {
  // Successive caches differ by a factor of 2.5 or more, and a TLB miss adds less than this.
  constexpr double min_rise = 1.9;
  // RAM creeps upward as page walks lengthen, so its first stretch can look like a cache. No L3 is this slow.
  constexpr double slowest_cache = 65e-9;
  const bool any_reported =
      std::any_of(reported.begin(), reported.end(), [](const Cache& cache) { return cache.size > 0; });
  Levels levels;
  std::size_t level = 0;
  for (const auto& plateau : find_plateaus(curve, min_rise)) {
    if (!plateau.capacity || plateau.latency.value > slowest_cache) break;
    while (level < cache_levels && reported[level].size > 0 &&
           plateau.begins >= static_cast<double>(reported[level].size))
      ++level;
    // With no sizes to go by, only a curve that starts flat can be counted off.
    if (level == cache_levels || (!any_reported && level == 0 && plateau.begins > 16 * KiB)) break;
    levels[level++] = plateau;
  }
  return levels;
}

}  // namespace hwlimits
