#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>

#include "machine/topology.hpp"

namespace hwlimits {

/// What falls to this one of the threads, of cache `level` (0 for the L1).
inline Bytes share_of_cache(int level, const Cpu& cpu, const Cpus& cpus) {
  const auto sharers = std::count_if(cpus.begin(), cpus.end(), [&](const Cpu& other) {
    return other.caches[level].instance == cpu.caches[level].instance;
  });
  return cpu.caches[level].size / static_cast<Bytes>(sharers);
}

inline Bytes least_share_of_cache(int level, const Cpus& cpus) {
  Bytes least = std::numeric_limits<Bytes>::max();
  for (const auto& cpu : cpus) least = std::min(least, share_of_cache(level, cpu, cpus));
  return least;
}

/// The bytes that each of these threads should read so that cache `level` serves them: well past the level below,
/// and well inside the thread's share of this one. Nothing where no size is both.
inline std::optional<Bytes> size_served_by(int level, const Cpus& cpus) {
  Bytes below = 0;
  for (const auto& cpu : cpus) {
    if (level > 0) below = std::max(below, share_of_cache(level - 1, cpu, cpus));
  }
  const Bytes room = least_share_of_cache(level, cpus);
  if (room == 0 || (level > 0 && below == 0)) return {};
  if (level == 0) return room / 2;
  // A guest shares the L3 with neighbours, so stay near the low end.
  const Bytes size = std::clamp(room / 2, below * 3 / 2, std::clamp(4 * MiB, 2 * below, 4 * below));
  // An L3 that is barely larger than the L2 holds only what the L2 evicts, so the two add up.
  return size <= room * 3 / 4 + (level == 2 ? below : 0) ? std::optional(size) : std::nullopt;
}

/// A second size to try for the L2. Zen 5 reads a third faster once the array fills half of that cache.
inline Bytes size_filling_most_of_l2(const Cpus& cpus) { return least_share_of_cache(1, cpus) * 5 / 8; }

/// A guest may get far less of the L3 than the OS reports. This is `wanted` if the L3 really holds that much, or
/// else the least size that overflows the L2, or nothing. `time_at` times an access that waits for its line.
inline std::optional<Bytes> size_held_by_l3(Bytes wanted, Bytes l2_size, double ram_time,
                                            const std::function<double(Bytes)>& time_at) {
  const Bytes least = std::min(wanted, l2_size * 3 / 2);
  const double least_time = time_at(least);
  if (ram_time < 1.5 * least_time) return {};
  const double share_from_ram = (time_at(wanted) - least_time) / (ram_time - least_time);
  return share_from_ram < 0.25 ? wanted : least;
}

}  // namespace hwlimits
