// Atomic additions in device memory, from one counter for all threads, as in a naive sum, to one for each, as in a
// wide histogram. Additions to one address take turns, so the two lie orders of magnitude apart.
#include <bit>

#include "harness/gpu.hpp"

namespace hwlimits {
namespace {

MetricSpec rate_spec(const char* id, const char* label, const char* column) {
  return {.id = id,
          .unit = unit::rate,
          .better = Better::higher,
          .label = label,
          .remedy = remedy::slow_gpu,
          .cell = {"Atomic", "additions", column}};
}

const MetricSpec atomic_spread = rate_spec("gpu.atomic.spread", "Atomics, spread", "an address each");
const MetricSpec atomic_contended = rate_spec("gpu.atomic.contended", "Atomics, contended", "all on one");

/// `counters` is a power of two, as the number of threads is, so all counters get the same total.
Figure additions_a_second(const Gpu& gpu, Shape shape, std::uint32_t counters, std::size_t samples) {
  const auto totals = gpu.zeroed(counters * sizeof(std::uint32_t));
  std::uint64_t expected = 0;
  const auto seconds_of = [&](std::uint64_t rounds) {
    expected += shape.total() / counters * (rounds * (rounds + 1) / 2);
    return gpu.seconds([&] {
      gpu.launch("atomics_add", shape, {*totals, counters - 1, static_cast<std::uint32_t>(rounds)});
    });
  };
  const auto rounds = calibrate(seconds_of, gpu.lab.sample_seconds(3e-3), 1U << 16U);
  Figure rate =
      gpu.lab.sample([&] { return static_cast<double>(shape.total() * rounds) / seconds_of(rounds); }, samples);
  if (std::ranges::count(gpu.download<std::uint32_t>(*totals), static_cast<std::uint32_t>(expected)) != counters)
    throw WrongOutput("the atomic additions on {} gave a wrong total", gpu.info.id);
  return rate;
}

void measure(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  Shape shape = gpu.full_grid(gpu.block_size());
  shape.blocks = std::bit_floor(shape.blocks);
  const auto threads = static_cast<std::uint32_t>(shape.total());
  const auto scratch = gpu.zeroed(threads * sizeof(std::uint32_t));
  gpu.warm_up([&] { gpu.launch("atomics_add", shape, {*scratch, threads - 1, 16U}); });

  Curve& curve = lab.record({.id = "gpu.atomics",
                             .label = "Atomic additions against the number of counters",
                             .x_unit = unit::number,
                             .unit = unit::rate});
  for (std::uint32_t counters = 1; counters < threads; counters *= 4) {
    const std::size_t samples = counters == 1 ? lab.samples() : lab.point_samples();
    curve.points.push_back({static_cast<double>(counters), additions_a_second(gpu, shape, counters, samples)});
  }
  curve.points.push_back({static_cast<double>(threads), additions_a_second(gpu, shape, threads, lab.samples())});
  lab.record(atomic_contended.id, curve.points.front().figure, {{"threads", threads}, {"counters", 1}});
  lab.record(atomic_spread.id, curve.points.back().figure, {{"threads", threads}, {"counters", threads}});
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "gpu-atomics",
      .topic = "gpu",
      .scope = Scope::each_device,
      .summary = "Atomic additions, spread over many addresses and contended on one",
      .method =
          "A grid that fills the card adds to 32-bit counters in device memory, without reading the old values. "
          "The counters go from one for all threads to one for each. Every total is verified.",
      .plan = [](const Lab&) { return Plan{.seconds = 0.7, .solo_share = stays_on_card}; },
      .experiments = {{"add", measure, {atomic_spread, atomic_contended}}}};
}

}  // namespace hwlimits
