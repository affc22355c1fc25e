// Peak vector FLOP/s. Some cards reach it only with packed types or with one form of the instruction, so each
// precision tries every variant that its back end has. The limit comes from the clock under this very load: boost
// and power caps move it.
#include "device/peaks.hpp"
#include "harness/gpu.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr std::uint32_t chains = 8;
constexpr std::uint32_t steps_per_round = 1024;

/// Two vectors of up to 16 ones.
std::unique_ptr<Buffer> ones_of(const Gpu& gpu, const std::string& precision) {
  constexpr std::uint16_t half_one = 0x3C00;
  if (precision == "fp16") return gpu.upload(std::vector(32, half_one));
  return precision == "fp32" ? gpu.upload(std::vector(32, 1.0F)) : gpu.upload(std::vector(32, 1.0));
}

std::uint32_t expected_count(std::uint32_t thread, std::uint32_t rounds, std::uint32_t lanes) {
  std::uint32_t count = 0;
  for (std::uint32_t round = 0; round < rounds; ++round) {
    count += chains * ((thread + round) % 8 + steps_per_round) + chains * (chains - 1) / 2;
  }
  return count * lanes;
}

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
  const std::uint32_t lanes = variant.lanes;
  const Shape shape = gpu.full_grid(gpu.lab.verifying() ? 8 : gpu.block_size());
  const auto ones = ones_of(gpu, precision);
  const auto counts = gpu.zeroed(shape.total() * sizeof(std::uint32_t));
  const auto stamps = gpu.zeroed(16);
  std::uint32_t rounds = 1;
  const auto enqueue = [&] { gpu.launch(variant.kernel, shape, {rounds, *ones, *counts, *stamps}); };
  const auto seconds_of = [&](std::uint64_t trial) {
    rounds = static_cast<std::uint32_t>(trial);
    return gpu.seconds(enqueue);
  };
  rounds = static_cast<std::uint32_t>(calibrate(seconds_of, gpu.lab.sample_seconds(seconds), 1U << 20U));
  if (samples > 1) gpu.warm_up(enqueue);

  const double flop = 2.0 * static_cast<double>(shape.total()) * rounds * steps_per_round * chains * lanes;
  ClockedRate peak = gpu.clocked_rate(flop, enqueue, *stamps, samples);

  std::vector<std::uint32_t> expected;
  for (std::uint32_t thread = 0; thread < 8; ++thread) expected.push_back(expected_count(thread, rounds, lanes));
  const auto found = gpu.download<std::uint32_t>(*counts);
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i] != expected[i % shape.threads % 8])
      throw WrongOutput("the {} kernel on {} miscounted its steps", precision, gpu.info.id);
  }
  return peak;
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
