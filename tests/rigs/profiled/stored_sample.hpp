#pragma once

#include <array>
#include <cstdint>

struct StoredSample {
  double seconds;
  std::uint64_t address;
  std::array<std::uint64_t, 32> registers;
  std::array<char, 256> stack;
};
