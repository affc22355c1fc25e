// Peak vector FLOP/s. Some cards reach it only with packed types or with one form of the instruction, so each
// precision tries every variant that its back end has. The limit comes from the clock under this very load: boost
// and power caps move it.
#include "compute/gpu/fma_load.hpp"
#include "device/peaks.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

struct Variant {
  std::string kernel;
  std::uint32_t lanes;
  std::string description;
};

std::vector<Variant> variants(const Gpu& gpu, const std::string& precision) {
  std::vector<Variant> found;
  // Vectors wider than two serve CPU devices; a GPU would only spill them.
  for (std::uint32_t lanes = 1; lanes <= (gpu.info.kind == DeviceKind::cpu ? 16 : 2); lanes *= 2)
    found.push_back(
        {fmt::format("fma_{}_{}", precision, lanes), lanes, counted(lanes, "lane") + " a thread, 8 chains"});
  if (gpu.info.vendor == Vendor::amd || gpu.lab.verifying())
    found.push_back({fmt::format("fma_{}_accumulating", precision), 1, "1 lane a thread, 8 accumulating chains"});
  std::erase_if(found, [&](const Variant& variant) { return gpu.device->find_kernel(variant.kernel) == nullptr; });
  return found;
}

ClockedRate run(const Gpu& gpu, const std::string& precision, const Variant& variant, std::size_t samples,
                double seconds) {
  const Shape shape = gpu.full_grid(gpu.lab.verifying() ? 8 : gpu.block_size());
  const FmaLoad load(gpu, precision, variant.kernel, variant.lanes, shape, seconds);
  if (samples > 1) gpu.warm_up([&] { load.enqueue(); });
  return load.verified_rate(samples);
}

void measure(Lab& lab, const std::string& precision) {
  const Gpu& gpu = lab.shared<Gpu>();
  const auto candidates = variants(gpu, precision);
  if (candidates.empty()) throw Skip("the driver offers no {} arithmetic", precision);
  const Variant winner =
      fastest(candidates, [&](const Variant& trial) { return run(gpu, precision, trial, 1, 4e-3).rate.value; });
  const ClockedRate peak = run(gpu, precision, winner, lab.samples(), 15e-3);
  Metric& metric = lab.record("gpu.flops." + precision, peak.rate, {{"kernel", winner.description}});
  if (peak.clock) metric.conditions["clock"] = *peak.clock;
  metric.limit = peak_flops(gpu.info, precision, peak.clock);
}

Experiment experiment(int bits, Headline headline) {
  const std::string precision = fmt::format("fp{}", bits);
  const std::string name = fmt::format("FP{}", bits);
  const MetricSpec peak{.id = "gpu.flops." + precision,
                        .unit = unit::flops,
                        .better = Better::higher,
                        .label = name + " peak",
                        .headline = headline,
                        .remedy = remedy::slow_gpu,
                        .cell = {"Peak", "vector", name},
                        .roof = {RoofKind::compute, name},
                        .column = bits == 32 ? "GPU FP32" : ""};
  return {precision, [=](Lab& lab) { measure(lab, precision); }, {peak}};
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "gpu-flops",
      .topic = "gpu",
      .scope = Scope::each_device,
      .summary = "Peak FP64, FP32 and FP16 FLOP/s",
      .method =
          "Eight independent multiply-add chains a thread fill every unit, at two FLOP a lane. The chains count "
          "their own steps, and every thread's count is verified. The limit uses the clock that the kernel "
          "itself measured.",
      .plan = [](const Lab&) { return Plan{.seconds = 1.5, .solo_share = stays_on_card}; },
      .experiments = {experiment(64, Headline::on_pages), experiment(32, Headline::in_specs),
                      experiment(16, Headline::no)}};
}

}  // namespace hwlimits
