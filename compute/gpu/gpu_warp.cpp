// The warp's width, measured twice. The well-known test in which each thread overwrites its neighbour's element is
// a data race and proves nothing; here every thread writes only its own slot.
#include "compute/gpu/warp_width.hpp"
#include "harness/gpu.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

const MetricSpec gpu_warp_size{.id = "gpu.warp.size",
                               .unit = unit::number,
                               .better = Better::neither,
                               .label = "Warp size",
                               .headline = Headline::on_pages,
                               .remedy = remedy::other_gpu,
                               .cell = {"Warp", "threads", "size"}};
const MetricSpec gpu_warp_probe{.id = "gpu.warp.probe",
                                .unit = unit::number,
                                .better = Better::neither,
                                .label = "Warp size by lane probe",
                                .remedy = remedy::other_gpu,
                                .cell = {"Warp", "threads", "lane probe"}};
const MetricSpec gpu_warp_timing{.id = "gpu.warp.timing",
                                 .unit = unit::number,
                                 .better = Better::neither,
                                 .label = "Warp size by divergence timing",
                                 .remedy = remedy::other_gpu,
                                 .cell = {"Warp", "threads", "timing"}};

std::optional<double> probe_lanes(Lab& lab, const Gpu& gpu) {
  const Kernel* kernel = gpu.device->find_kernel("lanes_probe");
  if (kernel == nullptr) {
    lab.unmeasured(gpu_warp_probe.id, "the driver has no sub-groups to probe");
    return {};
  }
  const std::uint32_t threads = std::min(256U, kernel->max_block);
  const auto ones = gpu.upload(std::vector(threads, 1U));
  const auto lanes = gpu.zeroed(ones->size);
  const auto counts = gpu.zeroed(ones->size);
  gpu.stream->launch(*kernel, {1, threads}, {*ones, *lanes, *counts});
  const auto lane_of = gpu.download<std::uint32_t>(*lanes);
  const auto count_of = gpu.download<std::uint32_t>(*counts);
  const std::uint32_t width = 1 + *std::max_element(lane_of.begin(), lane_of.end());
  if (*std::max_element(count_of.begin(), count_of.end()) != width ||
      std::count(count_of.begin(), count_of.end(), 0) > 0) {
    throw Error("the lane probe on {} gave lane numbers and counts that contradict each other", gpu.info.id);
  }
  if (width == threads) {
    lab.unmeasured(gpu_warp_probe.id, "the whole block is one sub-group, so it has no width of its own");
    return {};
  }
  lab.record(gpu_warp_probe.id, exactly(width));
  return width;
}

class Divergence {
 public:
  explicit Divergence(const Gpu& gpu) : gpu_(gpu) {
    const auto trial = [&](std::uint64_t loops) {
      steps_ = 32 * static_cast<std::uint32_t>(loops);
      return seconds([](std::uint32_t) { return 1; });
    };
    // Eight sums of the steps must stay exact in a float.
    steps_ = 32 * static_cast<std::uint32_t>(calibrate(trial, gpu.lab.sample_seconds(3e-3), 1U << 15U));
  }

  std::uint32_t threads() const { return shape_.threads; }

  double seconds(const std::function<std::uint32_t(std::uint32_t thread)>& flag_of) const {
    std::vector<std::uint32_t> flags;
    for (std::uint32_t thread = 0; thread < threads(); ++thread) flags.push_back(flag_of(thread));
    const auto flags_buffer = gpu_.upload(flags);
    const auto results = gpu_.zeroed(shape_.total() * sizeof(float));
    const double elapsed = gpu_.seconds([&] {
      gpu_.launch("diverge_arms", shape_, {*flags_buffer, steps_, 1.0F, 1.0F, *results});
    });
    const auto found = gpu_.download<float>(*results);
    for (std::size_t i = 0; i < found.size(); ++i) {
      const double expected =
          8.0 * static_cast<double>(i % 4) + 28 + (flags[i % threads()] != 0 ? 8.0 : -8.0) * steps_;
      if (found[i] != expected) throw WrongOutput("the divergence kernel on {} gave a wrong result", gpu_.info.id);
    }
    return elapsed;
  }

 private:
  const Gpu& gpu_;
  Shape shape_ = gpu_.full_grid(std::min(256U, gpu_.kernel("diverge_arms").max_block));
  std::uint32_t steps_ = 0;
};

std::optional<double> time_divergence(Lab& lab, const Gpu& gpu) {
  const Divergence divergence(gpu);
  Curve& curve = lab.record({.id = "gpu.divergence",
                             .label = "Slowdown against the run of threads that branch alike",
                             .x_unit = unit::number,
                             .unit = unit::number});
  for (std::uint32_t run = 1; run <= divergence.threads() / 2; run *= 2)
    curve.points.push_back({static_cast<double>(run), {}});
  double baseline = 0;
  const auto slowdowns = interleave(curve.points.size(), lab.point_samples(), [&](std::size_t i) {
    if (i == 0)
      baseline = (divergence.seconds([](std::uint32_t) { return 0; }) +
                  divergence.seconds([](std::uint32_t) { return 1; })) /
                 2;
    return divergence.seconds([&](std::uint32_t thread) { return (thread >> i) % 2; }) / baseline;
  });
  for (std::size_t i = 0; i < slowdowns.size(); ++i) curve.points[i].figure = slowdowns[i];
  const auto width = width_from_divergence(curve.points);
  if (width) lab.record(gpu_warp_timing.id, exactly(*width));
  lab.unmeasured(gpu_warp_timing.id, "not detected: divergent branches show no clean step in time");
  return width;
}

void measure(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  const auto probed = probe_lanes(lab, gpu);
  const auto timed = time_divergence(lab, gpu);
  if (probed && timed && *probed != *timed) {
    lab.unmeasured(gpu_warp_size.id, fmt::format("the lane probe says {} and timing says {}", *probed, *timed));
  } else if (probed || timed) {
    std::vector<std::string> methods;
    if (probed) methods.emplace_back("lane probe");
    if (timed) methods.emplace_back("timing");
    lab.record(gpu_warp_size.id, exactly(probed ? *probed : *timed), {{"measured_by", join(methods, " and ")}});
  } else {
    lab.unmeasured(gpu_warp_size.id, "neither the lane probe nor timing applies to this device");
  }
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "gpu-warp",
          .topic = "gpu",
          .scope = Scope::each_device,
          .summary = "Warp or wavefront size, by a lane probe and by divergence timing",
          .method =
              "The probe has each thread store its lane number and the count of lanes that run with it. The timing "
              "sends runs of 1 to 128 threads down two equally long branches: the time doubles while a warp holds "
              "both kinds. The driver's own figure is shown beside them and never stands in for either.",
          .plan = [](const Lab&) { return Plan{.seconds = 1, .solo_share = stays_on_card}; },
          .experiments = {{"width", measure, {gpu_warp_size, gpu_warp_probe, gpu_warp_timing}}}};
}

}  // namespace hwlimits
