#pragma once

#include <algorithm>
#include <limits>
#include <optional>

#include "machine/topology.hpp"

namespace hwlimits {

/// The bytes that each of these threads should read so that cache `level` (0 for the L1) serves them: well past the
/// level below, and well inside the thread's share of this one. Nothing where no size is both.
inline std::optional<Bytes> size_served_by(int level, const Cpus& cpus) {
  const auto share = [&](const Cpu& cpu, int which) {
    const auto sharers = std::count_if(cpus.begin(), cpus.end(), [&](const Cpu& other) {
      return other.caches[which].instance == cpu.caches[which].instance;
    });
    return cpu.caches[which].size / static_cast<Bytes>(sharers);
  };
  Bytes below = 0;
  Bytes room = std::numeric_limits<Bytes>::max();
  for (const auto& cpu : cpus) {
    if (level > 0) below = std::max(below, share(cpu, level - 1));
    room = std::min(room, share(cpu, level));
  }
  if (room == 0 || (level > 0 && below == 0)) return {};
  if (level == 0) return room / 2;
  // A guest shares the L3 with neighbours, so stay near the low end.
  const Bytes size = std::clamp(room / 2, below * 3 / 2, std::clamp(4 * MiB, 2 * below, 4 * below));
  // An L3 that is barely larger than the L2 holds only what the L2 evicts, so the two add up.
  return size <= room * 3 / 4 + (level == 2 ? below : 0) ? std::optional(size) : std::nullopt;
}

}  // namespace hwlimits
