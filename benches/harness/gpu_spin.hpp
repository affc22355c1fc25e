#pragma once

#include "harness/gpu.hpp"

namespace hwlimits {

/// A one-block kernel of a chosen duration that uses registers only, for overlap and concurrency tests.
class Spin {
 public:
  /// Each of the `slots` keeps the outcome of one launch.
  Spin(const Gpu& gpu, double seconds, std::uint32_t slots = 1);

  void enqueue(Stream& stream, std::uint32_t slot = 0) const;
  /// Throws unless the first `slots` launches did all their steps, then clears them. Returns how many ran at one
  /// moment by the device's own clock, or nothing where it has none.
  std::optional<std::size_t> verify(std::uint32_t slots = 1);

 private:
  const Gpu& gpu_;
  const Kernel& kernel_;
  std::unique_ptr<Buffer> records_;
  std::uint32_t steps_ = 0;
  std::uint32_t expected_ = 1;
};

}  // namespace hwlimits
