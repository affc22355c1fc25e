#pragma once

#include "harness/gpu.hpp"

namespace hwlimits {

/// A kernel of fma.kernels.h on a grid, with as many rounds as take about `seconds` in a default run.
class FmaLoad {
 public:
  FmaLoad(const Gpu& gpu, std::string precision, std::string kernel, std::uint32_t lanes, Shape shape,
          double seconds)
      : gpu_(gpu), precision_(std::move(precision)), kernel_(std::move(kernel)), lanes_(lanes), shape_(shape) {
    const auto seconds_of = [&](std::uint64_t trial) {
      rounds_ = static_cast<std::uint32_t>(trial);
      return gpu.seconds([&] { enqueue(); });
    };
    rounds_ = static_cast<std::uint32_t>(calibrate(seconds_of, gpu.lab.sample_seconds(seconds), 1U << 20U));
  }

  void enqueue() const { gpu_.launch(kernel_, shape_, {rounds_, *ones_, *counts_, *stamps_}); }

  ClockedRate verified_rate(std::size_t samples) const {
    const double flop = 2.0 * static_cast<double>(shape_.total()) * rounds_ * steps_per_round * chains * lanes_;
    ClockedRate rate = gpu_.clocked_rate(
        flop, [&] { enqueue(); }, *stamps_, samples);
    std::vector<std::uint32_t> expected;
    for (std::uint32_t thread = 0; thread < 8; ++thread) expected.push_back(expected_count(thread));
    const auto found = gpu_.download<std::uint32_t>(*counts_);
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i] != expected[i % shape_.threads % 8])
        throw WrongOutput("the {} kernel on {} miscounted its steps", precision_, gpu_.info.id);
    }
    return rate;
  }

 private:
  static constexpr std::uint32_t chains = 8;
  static constexpr std::uint32_t steps_per_round = 1024;

  /// Two vectors of up to 16 ones.
  std::unique_ptr<Buffer> upload_ones() const {
    constexpr std::uint16_t half_one = 0x3C00;
    if (precision_ == "fp16") return gpu_.upload(std::vector(32, half_one));
    return precision_ == "fp32" ? gpu_.upload(std::vector(32, 1.0F)) : gpu_.upload(std::vector(32, 1.0));
  }

  std::uint32_t expected_count(std::uint32_t thread) const {
    std::uint32_t count = 0;
    for (std::uint32_t round = 0; round < rounds_; ++round)
      count += chains * ((thread + round) % 8 + steps_per_round) + chains * (chains - 1) / 2;
    return count * lanes_;
  }

  const Gpu& gpu_;
  std::string precision_;
  std::string kernel_;
  std::uint32_t lanes_;
  Shape shape_;
  std::unique_ptr<Buffer> ones_ = upload_ones();
  std::unique_ptr<Buffer> counts_ = gpu_.zeroed(shape_.total() * sizeof(std::uint32_t));
  std::unique_ptr<Buffer> stamps_ = gpu_.zeroed(16);
  std::uint32_t rounds_ = 1;
};

}  // namespace hwlimits
