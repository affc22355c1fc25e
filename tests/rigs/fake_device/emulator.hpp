// Runs the real kernel files on the host, one thread after another, and counts the work that they do.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "device/device.hpp"

namespace hwlimits::fake {

struct Work {
  Bytes memory_bytes = 0;
  Bytes l2_bytes = 0;
  Bytes shared_bytes = 0;
  std::uint64_t fp32_flop = 0;
  std::uint64_t fp64_flop = 0;
  std::uint64_t hops = 0;
};

bool has_kernel(const std::string& name);
/// Each argument is a pointer's or a scalar's bits.
Work run_kernel(const std::string& name, Shape shape, const std::vector<std::uint64_t>& arguments,
                std::uint32_t warp);

}  // namespace hwlimits::fake
