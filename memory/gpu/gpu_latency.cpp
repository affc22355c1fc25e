// The GPU's latency ladder: one thread follows a random cycle. A launch empties the L1 and costs microseconds, so
// each sample is the difference between a short launch and a long one.
#include <numeric>
#include <random>

#include "analysis/plateaus.hpp"
#include "harness/gpu.hpp"

namespace hwlimits {
namespace {

const MetricSpec gpu_latency_l1{.id = "gpu.latency.l1",
                                .unit = unit::seconds,
                                .better = Better::lower,
                                .label = "L1 latency",
                                .remedy = remedy::slow_gpu,
                                .cell = {"Latency", "load", "L1"},
                                .rung = "L1"};
const MetricSpec gpu_latency_l2{.id = "gpu.latency.l2",
                                .unit = unit::seconds,
                                .better = Better::lower,
                                .label = "L2 latency",
                                .remedy = remedy::slow_gpu,
                                .cell = {"Latency", "load", "L2"},
                                .rung = "L2"};
const MetricSpec gpu_latency_dram{.id = "gpu.latency.dram",
                                  .unit = unit::seconds,
                                  .better = Better::lower,
                                  .label = "Device memory latency",
                                  .headline = Headline::on_pages,
                                  .remedy = remedy::slow_gpu,
                                  .cell = {"Latency", "load", "device memory"},
                                  .rung = "Device memory"};

MetricSpec size_spec(const char* id, const char* level) {
  return {.id = id,
          .unit = unit::bytes,
          .better = Better::higher,
          .label = fmt::format("{} size", level),
          .remedy = remedy::other_gpu,
          .cell = {"Latency", "size", level}};
}

const MetricSpec gpu_l1_size = size_spec("gpu.l1.size", "L1");
const MetricSpec gpu_l2_size = size_spec("gpu.l2.size", "L2");

constexpr Bytes node_size = 128;
constexpr std::uint32_t hops_per_step = 32;

class Chase {
 public:
  Chase(const Gpu& gpu, Bytes largest)
      : gpu_(gpu), chain_(gpu.device->allocate(largest)), stamps_(gpu.zeroed(16)) {}

  /// Sizes must rise: the order grows by an inside-out shuffle.
  void link(Bytes size) {
    while (order_.size() < size / node_size) {
      order_.push_back(static_cast<std::uint32_t>(order_.size()));
      std::swap(order_.back(), order_[random_() % order_.size()]);
    }
    const auto nodes = static_cast<std::uint32_t>(order_.size());
    const auto order = gpu_.upload(order_);
    const std::uint32_t threads = std::max(64U, gpu_.block_size());
    gpu_.launch("chase_link", {(nodes + threads - 1) / threads, threads}, {*chain_, *order, nodes});
    Checksum checksum(gpu_);
    constexpr std::uint32_t nodes_per_launch = 1U << 20U;
    for (std::uint32_t first = 0; first < nodes; first += nodes_per_launch) {
      const auto sum = static_cast<std::uint32_t>(first == 0 ? std::uint64_t{nodes} * (nodes - 1) / 2 : 0);
      gpu_.launch("chase_warm", {1, gpu_.block_size()},
                  {*chain_, *order, first, std::min(nodes, first + nodes_per_launch), checksum.expecting(sum)});
    }
    checksum.verify("linking the chain");
    position_ = gpu_.upload(std::vector<std::uint64_t>{order_[0] * node_size});
    hops_ = 0;
  }

  double seconds(std::uint64_t steps) {
    const auto hops = static_cast<std::uint32_t>(steps * hops_per_step);
    hops_ += hops;
    return gpu_.seconds([&] { gpu_.launch("chase_follow", {1, 1}, {*chain_, hops, *position_, *stamps_}); });
  }

  void verify() const {
    if (gpu_.download<std::uint64_t>(*position_)[0] != order_[hops_ % order_.size()] * node_size) {
      throw WrongOutput("the chase on {} ended on the wrong node", gpu_.info.id);
    }
  }

  /// From a launch of its own, long enough for a coarse timer.
  std::optional<double> clock() {
    seconds(1024);
    return gpu_.clock_of(*stamps_);
  }

 private:
  const Gpu& gpu_;
  std::unique_ptr<Buffer> chain_;
  std::unique_ptr<Buffer> stamps_;
  std::unique_ptr<Buffer> position_;
  std::vector<std::uint32_t> order_;
  std::mt19937 random_{1};
  std::uint64_t hops_ = 0;
};

Figure latency_at(const Lab& lab, Chase& chase, Bytes size, std::size_t samples) {
  chase.link(size);
  // Both launches start with a lap that fills the L1, where the chain is small enough for one to hold it.
  const std::uint64_t lap = size <= 512 * KiB ? size / node_size / hops_per_step + 1 : 1;
  const auto extra_seconds = [&](std::uint64_t steps) { return chase.seconds(lap + steps) - chase.seconds(lap); };
  const auto steps = calibrate(extra_seconds, lab.sample_seconds(2e-3), 1U << 17U);
  Figure latency =
      lab.sample([&] { return extra_seconds(steps) / static_cast<double>(steps * hops_per_step); }, samples);
  chase.verify();
  return latency;
}

void measure(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  const Bytes largest = gpu.fitting_size(gpu.uncached_size(), 2);
  Chase chase(gpu, largest);
  chase.link(2 * KiB);
  gpu.warm_up([&] { chase.seconds(1024); });
  Curve& curve = lab.record(
      {.id = "gpu.latency", .label = "Latency against working set", .x_unit = unit::bytes, .unit = unit::seconds});
  for (const Bytes size : size_sweep(2 * KiB, largest, lab.verifying() ? 1 : lab.by_effort(2, 4, 8))) {
    curve.points.push_back({static_cast<double>(size),
                            latency_at(lab, chase, size, size == largest ? lab.samples() : lab.point_samples())});
  }
  if (lab.verifying()) return;

  const auto clock = chase.clock();
  if (clock) curve.conditions["clock"] = *clock;
  const auto record = [&](const std::string& id, const Figure& latency, Fields conditions) {
    if (clock) conditions["cycles"] = latency.value * *clock;
    lab.record(id, latency, conditions);
  };
  record(gpu_latency_dram.id, curve.points.back().figure, gpu.working_set(largest));

  auto caches = find_plateaus(curve.points, 1.5);
  std::erase_if(caches, [](const Plateau& plateau) { return !plateau.capacity; });
  // RDNA has a further cache of up to 256 KiB between the two, so go by the L2's reported size where there is one.
  const auto in_l2 = static_cast<double>(gpu.info.l2_cache > 0 ? gpu.info.l2_cache / 4 : 384 * KiB);
  const auto l2 = std::find_if(caches.begin(), caches.end(), [&](const Plateau& plateau) {
    return &plateau != &caches.front() && plateau.capacity->value >= in_l2;
  });
  const auto record_cache = [&](const MetricSpec& latency, const MetricSpec& size, const Plateau& plateau) {
    const Figure capacity = plateau.capacity.value_or(Figure{});
    record(latency.id, plateau.latency, {{"capacity", capacity.value}});
    lab.record(size.id, capacity);
  };
  if (!caches.empty() && caches.front().begins <= 8 * KiB && caches.front().capacity->value <= MiB) {
    record_cache(gpu_latency_l1, gpu_l1_size, caches.front());
    if (l2 != caches.end()) record_cache(gpu_latency_l2, gpu_l2_size, *l2);
  }
  for (const auto& id : {gpu_latency_l1.id, gpu_latency_l2.id, gpu_l1_size.id, gpu_l2_size.id})
    lab.unmeasured(id, "unresolved: the curve shows no clear plateau");
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "gpu-latency",
          .topic = "gpu",
          .scope = Scope::each_device,
          .summary = "GPU latency ladder from L1 to device memory",
          .method =
              "One thread follows a single random cycle of 128-byte nodes, from 2 KiB to at least four times the "
              "last cache. A sample is a long launch less a short one. Cache levels are the curve's plateaus. The "
              "final node is verified. OpenCL chases offsets, which adds an addition to each hop.",
          .plan = [](const Lab&) { return Plan{.seconds = 2, .memory = 16 * MiB, .solo_share = stays_on_card}; },
          .experiments = {
              {"ladder", measure, {gpu_latency_l1, gpu_latency_l2, gpu_latency_dram, gpu_l1_size, gpu_l2_size}}}};
}

}  // namespace hwlimits
