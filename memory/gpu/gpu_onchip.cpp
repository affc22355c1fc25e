// Bandwidth of the caches and of shared memory, and what bank conflicts cost. The L2 loads bypass the L1:
// a card's L1 caches together can be as large as its L2, so size alone cannot tell the two apart.
#include <bit>

#include "harness/gpu.hpp"
#include "harness/pattern.hpp"

namespace hwlimits {
namespace {

const MetricSpec gpu_bandwidth_l1{.id = "gpu.bandwidth.l1",
                                  .unit = unit::bandwidth,
                                  .better = Better::higher,
                                  .label = "L1 read",
                                  .remedy = remedy::slow_gpu,
                                  .roof = {RoofKind::cache, "L1"}};
const MetricSpec gpu_bandwidth_broadcast{.id = "gpu.bandwidth.broadcast",
                                         .unit = unit::bandwidth,
                                         .better = Better::higher,
                                         .label = "All read one address",
                                         .remedy = remedy::slow_gpu};
const MetricSpec gpu_bandwidth_l2{.id = "gpu.bandwidth.l2",
                                  .unit = unit::bandwidth,
                                  .better = Better::higher,
                                  .label = "L2 read",
                                  .remedy = remedy::slow_gpu,
                                  .roof = {RoofKind::cache, "L2"}};
const MetricSpec gpu_bandwidth_l2_disjoint{.id = "gpu.bandwidth.l2_disjoint",
                                           .unit = unit::bandwidth,
                                           .better = Better::higher,
                                           .label = "L2 read, each block its own lines",
                                           .remedy = remedy::slow_gpu};
const MetricSpec gpu_bandwidth_shared{.id = "gpu.bandwidth.shared",
                                      .unit = unit::bandwidth,
                                      .better = Better::higher,
                                      .label = "Shared memory read",
                                      .remedy = remedy::slow_gpu,
                                      .roof = {RoofKind::cache, "Shared"}};

struct L2Variant {
  Bytes size;
  std::uint32_t threads;
};

std::vector<L2Variant> l2_variants(const Gpu& gpu) {
  if (gpu.lab.verifying()) return {{64 * KiB, gpu.block_size()}};
  const Bytes l2 = std::bit_floor(gpu.info.l2_cache);
  std::vector<L2Variant> variants;
  for (const Bytes size :
       l2 >= MiB ? std::vector{l2 / 8, l2 / 4, l2 / 2} : std::vector{256 * KiB, 512 * KiB, MiB}) {
    for (const std::uint32_t threads : gpu.block_sizes()) {
      if (threads <= gpu.kernel("onchip_l2").max_block) variants.push_back({size, threads});
    }
  }
  return variants;
}

Figure l2_rate(const Gpu& gpu, L2Variant variant, std::size_t samples, double seconds) {
  constexpr Bytes tile = 64 * KiB;
  const auto rounds = static_cast<std::uint32_t>(tile / (64 * Bytes{variant.threads}));
  const auto tiles = static_cast<std::uint32_t>(variant.size / tile);
  const auto array = gpu.filled(variant.size, 1);
  const std::uint32_t sum = gpu.verify(*array, {variant.size / 4}, 1, "filling an array");
  Checksum checksum(gpu);
  const auto seconds_of = [&](std::uint64_t laps) {
    return gpu.seconds([&] {
      gpu.launch("onchip_l2", {laps * tiles, variant.threads},
                 {*array, rounds, tiles, checksum.expecting(sum * static_cast<std::uint32_t>(laps))});
    });
  };
  const auto laps = calibrate(seconds_of, gpu.lab.sample_seconds(seconds), (1U << 21U) / tiles);
  Figure rate =
      gpu.lab.sample([&] { return static_cast<double>(laps * variant.size) / seconds_of(laps); }, samples);
  checksum.verify("the L2 kernel");
  return rate;
}

void measure_l2(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  const auto winner =
      fastest(l2_variants(gpu), [&](L2Variant variant) { return l2_rate(gpu, variant, 1, 2e-3).value; });
  lab.record(gpu_bandwidth_l2.id, l2_rate(gpu, winner, lab.samples(), 10e-3),
             {{"working_set", winner.size}, {"kernel", fmt::format("{} threads a block", winner.threads)}});
}

/// A grid that is resident all at once, in which each thread owns `rounds` times four vectors.
struct DisjointVariant {
  Shape shape;
  std::uint32_t rounds;

  Bytes size() const { return 64 * shape.total() * rounds; }
};

/// One that overflows the L2 is only slower, and so loses. A card of several dies reports the L2 of one.
std::vector<DisjointVariant> disjoint_variants(const Gpu& gpu) {
  if (gpu.lab.verifying()) return {{{3, gpu.block_size()}, 2}};
  if (gpu.info.l2_cache == 0 || !gpu.info.threads_per_unit)
    throw Skip("OpenCL has no load that is sure to miss the L1, which would hold a block's own lines");
  std::vector<DisjointVariant> variants;
  for (std::uint32_t per_unit = 128; per_unit <= *gpu.info.threads_per_unit; per_unit *= 2) {
    const std::uint32_t threads = std::min(per_unit, gpu.block_size());
    for (const std::uint32_t rounds : {1, 4}) {
      const DisjointVariant variant{{std::uint64_t{gpu.info.units} * (per_unit / threads), threads}, rounds};
      if (variant.size() <= gpu.info.last_cache) variants.push_back(variant);
    }
  }
  if (variants.empty()) throw Skip("the L2 is too small to give each unit lines of its own");
  return variants;
}

Figure disjoint_rate(const Gpu& gpu, DisjointVariant variant, std::size_t samples, double seconds) {
  const auto array = gpu.filled(variant.size(), 1);
  const std::uint32_t sum = gpu.verify(*array, {variant.size() / 4}, 1, "filling an array");
  Checksum checksum(gpu);
  const auto seconds_of = [&](std::uint64_t trial) {
    const auto laps = static_cast<std::uint32_t>(trial);
    return gpu.seconds([&] {
      gpu.launch("onchip_l2_disjoint", variant.shape,
                 {*array, variant.rounds, laps * variant.rounds, checksum.expecting(sum * laps)});
    });
  };
  const auto laps = calibrate(seconds_of, gpu.lab.sample_seconds(seconds), 1U << 20U);
  Figure rate =
      gpu.lab.sample([&] { return static_cast<double>(laps * variant.size()) / seconds_of(laps); }, samples);
  checksum.verify("the L2 kernel");
  return rate;
}

void measure_disjoint_l2(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  const auto winner = fastest(disjoint_variants(gpu),
                              [&](DisjointVariant variant) { return disjoint_rate(gpu, variant, 1, 2e-3).value; });
  const std::string kernel = fmt::format("{} threads a unit", winner.shape.total() / gpu.info.units);
  lab.record(gpu_bandwidth_l2_disjoint.id, disjoint_rate(gpu, winner, lab.samples(), 10e-3),
             {{"working_set", winner.size()}, {"kernel", kernel}});
}

/// The sum of what 64 lanes read in 64 rounds, after which the kernel repeats itself.
std::uint32_t shared_sum(std::uint32_t element_bytes, std::uint32_t stride) {
  const std::uint32_t words = element_bytes / 4;
  const std::uint32_t span = element_bytes == 16 ? 128 : 2048;
  std::uint32_t sum = 0;
  for (std::uint32_t lane = 0; lane < 64; ++lane) {
    for (std::uint32_t round = 0; round < 64; ++round) {
      for (std::uint32_t i = 0; i < 16 * words; ++i) {
        sum += array_word(((lane * stride + round) % span + 32 * (i / words)) * words + i % words, 1);
      }
    }
  }
  return sum;
}

/// For the kernels in which each lane makes 16 loads of a table a round. `launch` is given the shape, the rounds
/// and the checksum's slots, and `sum` is what 64 lanes read in 64 rounds.
Figure table_rate(const Gpu& gpu, const char* what, std::uint32_t element_bytes, std::uint32_t sum,
                  std::size_t samples, double seconds,
                  const std::function<void(Shape, std::uint32_t, const Buffer&)>& launch) {
  const Shape shape = gpu.full_grid(std::max(64U, gpu.block_size()));
  Checksum checksum(gpu);
  const auto seconds_of = [&](std::uint64_t periods) {
    const Buffer& slots = checksum.expecting(sum * static_cast<std::uint32_t>(shape.total() / 64 * periods));
    return gpu.seconds([&] { launch(shape, static_cast<std::uint32_t>(64 * periods), slots); });
  };
  const auto periods = calibrate(seconds_of, gpu.lab.sample_seconds(seconds), 1U << 20U);
  const auto bytes = static_cast<double>(shape.total() * periods * 64 * 16 * element_bytes);
  Figure rate = gpu.lab.sample([&] { return bytes / seconds_of(periods); }, samples);
  checksum.verify(what);
  return rate;
}

Figure shared_rate(const Gpu& gpu, std::uint32_t element_bytes, std::uint32_t stride, std::size_t samples,
                   double seconds) {
  return table_rate(
      gpu, "the shared-memory kernel", element_bytes, shared_sum(element_bytes, stride), samples, seconds,
      [&](Shape shape, std::uint32_t rounds, const Buffer& slots) {
        gpu.launch(fmt::format("onchip_shared_{}", element_bytes), shape, {stride, 1U, rounds, slots});
      });
}

/// With a stride of 0 all threads read one address, as they do a filter's weights. Each thread's bytes count.
void measure_l1(Lab& lab, const MetricSpec& metric, std::uint32_t stride) {
  const Gpu& gpu = lab.shared<Gpu>();
  const auto table = gpu.filled(8 * KiB, 1);
  std::uint32_t sum = 0;
  for (std::uint32_t lane = 0; lane < 64; ++lane) {
    for (std::uint32_t round = 0; round < 64; ++round) {
      for (std::uint32_t i = 0; i < 64; ++i)
        sum += array_word(4 * (lane * stride + round % 4 * 64 + 16 * (i / 4)) + i % 4, 1);
    }
  }
  const auto launch = [&](Shape shape, std::uint32_t rounds, const Buffer& slots) {
    gpu.launch("onchip_l1", shape, {stride, 1U, rounds, slots, *table});
  };
  lab.record(metric.id, table_rate(gpu, "the L1 kernel", 16, sum, lab.samples(), 10e-3, launch),
             {{"working_set", table->size}, {"kernel", "16-byte loads"}});
}

void measure_shared(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  const auto width =
      fastest(std::vector{16U, 4U}, [&](std::uint32_t bytes) { return shared_rate(gpu, bytes, 1, 1, 2e-3).value; });
  lab.record(gpu_bandwidth_shared.id, shared_rate(gpu, width, 1, lab.samples(), 10e-3),
             {{"kernel", fmt::format("{}-byte loads", width)}});
}

void measure_bank_conflicts(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  Curve& curve = lab.record({.id = "gpu.bank_conflicts",
                             .label = "Shared-memory reads against the stride in 4-byte words",
                             .x_unit = unit::number,
                             .unit = unit::bandwidth});
  // 0 is a broadcast, and the odd strides touch every bank: they are the controls.
  for (const std::uint32_t stride : {0, 1, 2, 3, 4, 8, 16, 32, 33}) {
    curve.points.push_back({static_cast<double>(stride), shared_rate(gpu, 4, stride, lab.point_samples(), 3e-3)});
  }
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "gpu-onchip",
      .topic = "gpu",
      .scope = Scope::each_device,
      .summary = "L1, L2 and shared-memory bandwidth, broadcasts and bank conflicts",
      .method =
          "For the L1, every block reads the same 8 KiB, either side by side or all threads at one address. "
          "For the L2, every block reads an array of at most half that cache with loads that bypass the L1. A card "
          "may merge such reads of one line, so a second figure gives each block lines of its own. "
          "For shared memory, lane i reads element i x stride of a table. Every launch is verified by checksum.",
      .plan = [](const Lab&) { return Plan{.seconds = 1.7, .solo_share = stays_on_card}; },
      .experiments = {
          {"l2", measure_l2, {gpu_bandwidth_l2}},
          {"l2_disjoint", measure_disjoint_l2, {gpu_bandwidth_l2_disjoint}},
          {"shared", measure_shared, {gpu_bandwidth_shared}},
          {"l1", [](Lab& lab) { measure_l1(lab, gpu_bandwidth_l1, 1); }, {gpu_bandwidth_l1}},
          {"broadcast", [](Lab& lab) { measure_l1(lab, gpu_bandwidth_broadcast, 0); }, {gpu_bandwidth_broadcast}},
          {"bank_conflicts", measure_bank_conflicts}}};
}

}  // namespace hwlimits
