// A random order of a buffer's lines that needs no table, so that it costs nothing to set up.
#pragma once

#include <bit>
#include <cstdint>

namespace hwlimits {

/// Maps 0 to `count` - 1 onto itself, one to one, with no pattern that a prefetcher could follow.
constexpr std::uint64_t scrambled(std::uint64_t index, std::uint64_t count) {
  const std::uint64_t mask = std::bit_ceil(count) - 1;
  const auto shift = std::bit_width(mask) / 2 + 1;
  // Each step permutes the numbers up to the mask. Those from `count` on are stepped over.
  do {
    for (int round = 0; round < 3; ++round) {
      index = (index * 0xBF58476D1CE4E5B9 + 0x9E3779B97F4A7C15) & mask;
      index ^= index >> shift;
    }
  } while (index >= count);
  return index;
}

}  // namespace hwlimits
