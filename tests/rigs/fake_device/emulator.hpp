// Runs the real kernel files on the host, one thread after another, and counts the work that they do.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "device/device.hpp"

namespace hwlimits::fake {

struct Work {
  Bytes memory_bytes = 0;
  Bytes l1_bytes = 0;
  Bytes l2_bytes = 0;
  Bytes shared_bytes = 0;
  std::uint64_t fp32_flop = 0;
  std::uint64_t fp64_flop = 0;
  std::uint64_t hops = 0;
  std::uint64_t atomics = 0;
  /// Whether two blocks read the same line past the L1. Only known where `watch_lines` asks.
  bool shares_lines = false;
  /// Where the kernel stores its cycles and nanoseconds, if it does.
  std::uint64_t* stamps = nullptr;
};

bool has_kernel(const std::string& name);
/// Each argument is a pointer's or a scalar's bits.
Work run_kernel(const std::string& name, Shape shape, const std::vector<std::uint64_t>& arguments,
                std::uint32_t warp, bool watch_lines);

}  // namespace hwlimits::fake
