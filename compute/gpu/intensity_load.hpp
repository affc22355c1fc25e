#pragma once

#include "harness/gpu.hpp"

namespace hwlimits {

/// The kernel of intensity.kernels.h over the first `size` bytes of an array filled with seed 1.
class IntensityLoad {
 public:
  IntensityLoad(const Gpu& gpu, const Buffer& array, Bytes size, std::uint32_t steps)
      : gpu_(gpu),
        array_(array),
        steps_(steps),
        // An odd number, or the steps would add a multiple of 2^32 to the checksum and go unchecked.
        tiles_((size / tile(gpu) - 1) | 1U),
        sum_(gpu.verify(array, {floats()}, 1, "filling an array") + floats() * steps),
        checksum_(gpu) {}

  static Bytes tile(const Gpu& gpu) { return Bytes{64} * rounds(gpu) * gpu.block_size(); }

  void enqueue() {
    gpu_.launch(steps_ < 16 ? "intensity_1" : "intensity_16", {tiles_, gpu_.block_size()},
                {array_, rounds(gpu_), steps_, 1.0F, 1.0F, checksum_.expecting(sum_)});
  }
  void verify() { checksum_.verify("the intensity kernel"); }
  double flop() const { return 2.0 * floats() * steps_; }
  double bytes() const { return 4.0 * floats(); }

 private:
  static std::uint32_t rounds(const Gpu& gpu) { return gpu.block_size() == 1 ? 256 : 4; }
  std::uint32_t floats() const { return static_cast<std::uint32_t>(tiles_ * tile(gpu_) / 4); }

  const Gpu& gpu_;
  const Buffer& array_;
  std::uint32_t steps_;
  Bytes tiles_;
  std::uint32_t sum_;
  Checksum checksum_;
};

}  // namespace hwlimits
