// The data that buffers hold differs at each index, so that compression gains nothing and a wrong index shows.
// device/dialect.h computes the same on a GPU.
#pragma once

#include <cstdint>

namespace hwlimits {

inline constexpr std::uint32_t checksum_slots = 16384;

constexpr std::uint32_t pattern(std::uint64_t index, std::uint32_t seed) {
  std::uint32_t word = (static_cast<std::uint32_t>(index) + seed * 0x632BE5ABU + 1U) * 0x9E3779B1U;
  word = (word ^ (word >> 15U)) * 0x85EBCA6BU;
  return word ^ (word >> 13U);
}

/// The bits of a float just above 2^23, where floats are the whole numbers and arithmetic is exact.
constexpr std::uint32_t array_word(std::uint64_t index, std::uint32_t seed) {
  return 0x4B000000U | ((pattern(index / 4, seed) * (2 * (static_cast<std::uint32_t>(index) % 4) + 1)) >> 10U);
}

}  // namespace hwlimits
