// Traces the roofline with one kernel whose multiply-adds per loaded float rise. The roofs themselves come from
// the dedicated benchmarks, because a mixed kernel reaches neither near the ridge.
#include "harness/gpu.hpp"

namespace hwlimits {
namespace {

void measure(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  Bytes size = std::min(gpu.array_size(1), std::max(GiB, gpu.uncached_size()));
  const auto array = gpu.filled(size, 1);
  const std::uint32_t rounds = gpu.block_size() == 1 ? 256 : 4;
  const Bytes tile = Bytes{64} * rounds * gpu.block_size();
  Curve& curve = lab.record({.id = "gpu.intensity",
                             .label = "FP32 rate against FLOP per byte",
                             .x_unit = unit::number,
                             .unit = unit::flops,
                             .conditions = gpu.working_set(size)});
  std::optional<double> streaming_seconds;
  for (std::uint32_t steps = 1; steps <= (lab.verifying() ? 16 : 1024); steps *= 2) {
    // An odd number of tiles, or the steps would add a multiple of 2^32 to the checksum and go unchecked.
    const Bytes tiles = (size / tile - 1) | 1U;
    const auto floats = static_cast<std::uint32_t>(tiles * tile / 4);
    const std::uint32_t sum = gpu.verify(*array, {floats}, 1, "filling an array") + floats * steps;
    Checksum checksum(gpu);
    const auto enqueue = [&] {
      gpu.launch(steps < 16 ? "intensity_1" : "intensity_16", {tiles, gpu.block_size()},
                 {*array, rounds, steps, 1.0F, 1.0F, checksum.expecting(sum)});
    };
    if (steps == 1) gpu.warm_up(enqueue);
    const double flop = 2.0 * floats * steps;
    curve.points.push_back({steps / 2.0, gpu.rate(flop, enqueue, lab.point_samples(), 5e-3)});
    checksum.verify("the intensity kernel");

    // Well past the ridge a cache no longer helps, so a shorter array keeps the kernels brief.
    const double seconds = flop / curve.points.back().figure.value;
    if (!streaming_seconds) streaming_seconds = seconds;
    if (seconds > std::max(1.5 * *streaming_seconds, 10e-3) && size >= 16 * tile) size /= 2;
  }
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "gpu-intensity",
      .topic = "gpu",
      .scope = Scope::each_device,
      .summary = "A sweep of arithmetic intensity that traces the roofline",
      .method =
          "Reads floats from device memory and gives each 1 to 1,024 multiply-adds. A checksum verifies both the "
          "data and the number of steps.",
      .plan = [](const Lab&) { return Plan{.seconds = 1}; },
      .experiments = {{"sweep", measure}}};
}

}  // namespace hwlimits
