// How large a job must be to get the card's peaks: in bytes, against the fixed cost of each launch, and in threads,
// against the units that it leaves idle. A small job that is repeated would be served by the L2, so each one here
// takes the next stretch of arrays that no cache holds.
#include "compute/gpu/fma_load.hpp"

namespace hwlimits {
namespace {

// A larger card needs larger jobs, so neither direction is better.
const MetricSpec fill_bytes{.id = "gpu.fill.bytes",
                            .unit = unit::bytes,
                            .label = "Bytes for 90% of the bandwidth",
                            .remedy = remedy::other_gpu,
                            .cell = {"Least job", "for 90%", "of the bandwidth"}};
const MetricSpec fill_threads{.id = "gpu.fill.threads",
                              .unit = unit::number,
                              .label = "Threads for 90% of the FLOP/s",
                              .remedy = remedy::other_gpu,
                              .cell = {"Least job", "for 90%", "of the FLOP/s, in threads"}};

class CopyJobs {
 public:
  explicit CopyJobs(const Gpu& gpu) : gpu_(gpu) {}

  Bytes least() const { return Bytes{32} * rounds_ * gpu_.block_size(); }
  Bytes most() const { return in_->size; }

  /// Of a queue of jobs that each copy `size` bytes, on the host's clock. A copy moves twice its size.
  Figure rate(Bytes size) {
    gpu_.fill(*out_, 2);
    gpu_.stream->wait();
    done_ = 0;
    const auto seconds_of = [&](std::uint64_t jobs) {
      return gpu_.host_seconds([&] {
        for (std::uint64_t i = 0; i < jobs; ++i) enqueue(size);
      });
    };
    const auto jobs = calibrate(seconds_of, gpu_.lab.sample_seconds(2e-3), 1024);
    Figure rate = gpu_.lab.sample([&] { return 2 * static_cast<double>(size * jobs) / seconds_of(jobs); },
                                  gpu_.lab.point_samples());
    gpu_.verify(*out_, {std::min(done_, most()) / 4}, 1, "a queue of copy kernels");
    return rate;
  }

  void enqueue(Bytes size) {
    gpu_.stream->launch(kernel_, {size / least(), gpu_.block_size()}, {*out_, *in_, done_ % most() / 16, rounds_});
    done_ += size;
  }

 private:
  const Gpu& gpu_;
  const Kernel& kernel_ = gpu_.kernel("fill_copy");
  std::uint32_t rounds_ = gpu_.block_size() == 1 ? 256 : 1;
  std::unique_ptr<Buffer> in_ = gpu_.filled(gpu_.fitting_size(gpu_.uncached_size(), 2), 1);
  std::unique_ptr<Buffer> out_ = gpu_.device->allocate(in_->size);
  Bytes done_ = 0;
};

void measure_bytes(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  CopyJobs jobs(gpu);
  gpu.warm_up([&] { jobs.enqueue(jobs.most()); });
  Curve& curve = lab.record({.id = "gpu.fill.bandwidth",
                             .label = "Bandwidth against the bytes that each kernel of a queue moves",
                             .x_unit = unit::bytes,
                             .unit = unit::bandwidth,
                             .conditions = gpu.working_set(jobs.most())});
  for (Bytes size = jobs.least(); size <= jobs.most(); size *= 2)
    curve.points.push_back({2 * static_cast<double>(size), jobs.rate(size)});
  lab.record_knee(fill_bytes.id, curve);
}

/// From one warp on. Each unit gets a warp before any gets a second, and from then on all get the same.
std::vector<Shape> growing_grids(const Gpu& gpu) {
  if (gpu.lab.verifying()) return {{1, 8}, {2, 8}};
  const std::uint32_t warp = std::min(gpu.info.reported_warp.value_or(32), gpu.block_size());
  std::vector<Shape> grids;
  for (std::uint64_t blocks = 1; blocks < gpu.info.units; blocks *= 2) grids.push_back({blocks, warp});
  const std::uint64_t most = gpu.full_grid(gpu.block_size()).total() / gpu.info.units;
  for (std::uint32_t per_unit = warp; per_unit <= most; per_unit *= 2) {
    const std::uint32_t threads = std::min(per_unit, gpu.block_size());
    grids.push_back({std::uint64_t{gpu.info.units} * (per_unit / threads), threads});
  }
  return grids;
}

void measure_threads(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  const auto grids = growing_grids(gpu);
  const auto load_on = [&](Shape grid) { return FmaLoad(gpu, "fp32", "fma_fp32_1", 1, grid, 2e-3); };
  const FmaLoad whole = load_on(grids.back());
  gpu.warm_up([&] { whole.enqueue(); });
  Curve& curve = lab.record({.id = "gpu.fill.flops",
                             .label = "FP32 rate against the threads of a kernel",
                             .x_unit = unit::number,
                             .unit = unit::flops,
                             .conditions = {{"kernel", "8 chains a thread"}}});
  for (const Shape grid : grids)
    curve.points.push_back(
        {static_cast<double>(grid.total()), load_on(grid).verified_rate(lab.point_samples()).rate});
  lab.record_knee(fill_threads.id, curve);
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "gpu-fill",
          .topic = "gpu",
          .scope = Scope::each_device,
          .summary = "Bandwidth and FLOP/s against the size of a job, and the least job that fills the card",
          .method =
              "Queues copy kernels of doubling size, each on the next stretch of arrays far larger than the last "
              "cache, and counts the bytes read and written. Then runs long multiply-add kernels, with eight "
              "independent chains a thread, on a doubling number of threads. Each figure is where its curve first "
              "has 90% of its top. All output is verified.",
          .plan = [](const Lab&) { return Plan{.seconds = 1.1, .solo_share = stays_on_card}; },
          .experiments = {{"bytes", measure_bytes, {fill_bytes}}, {"threads", measure_threads, {fill_threads}}}};
}

}  // namespace hwlimits
