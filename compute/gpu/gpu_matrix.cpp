// Peak dense FP16 FLOP/s of the matrix units, with FP32 accumulation. The operands are small random integers:
// zeros draw less power and so run faster, and integers keep the sums exact for checking.
#include <array>
#include <numeric>

#include "device/peaks.hpp"
#include "harness/gpu.hpp"
#include "harness/pattern.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

const MetricSpec gpu_flops_matrix_fp16{.id = "gpu.flops.matrix.fp16",
                                       .unit = unit::flops,
                                       .better = Better::higher,
                                       .label = "FP16 matrix peak",
                                       .headline = Headline::on_pages,
                                       .meaning = {"instruction"},
                                       .remedy = remedy::slow_gpu,
                                       .cell = {"Peak", "matrix", "FP16"},
                                       .roof = {RoofKind::compute, "FP16 matrix"}};

struct Instruction {
  const char* name;
  const char* kernel;
  std::uint32_t m, n, k;
  /// The threads that issue one instruction together, and the accumulators that they keep.
  std::uint32_t group;
  std::uint32_t chains;
  /// True where the card has a faster instruction than this.
  bool lower_bound = false;
};

Instruction instruction_for(const DeviceInfo& info) {
  const std::string& target = info.architecture;
  if (target == "sm_90") return {"wgmma.m64n128k16", "wgmma_n128", 64, 128, 16, 128, 1};
  if (target == "sm_75") return {"mma.sync.m16n8k8", "mma_k8", 16, 8, 8, 32, 4};
  if (target.starts_with("sm_")) {
    const auto number = leading_integer(target.substr(3)).value_or(0);
    if (number >= 80) return {"mma.sync.m16n8k16", "mma_k16", 16, 8, 16, 32, 4, number > 90 && number / 10 != 12};
  }
  if (target.starts_with("gfx9"))
    return {"v_mfma_f32_16x16x16f16", "amdmatrix_16", 16, 16, 16, 64, 4, target == "gfx950"};
  if (target.starts_with("gfx11")) return {"v_wmma_f32_16x16x16_f16", "amdmatrix_16", 16, 16, 16, 32, 4};
  if (target.starts_with("OpenCL")) throw Skip("OpenCL has no matrix instructions");
  throw Skip("no matrix kernel for {}", target);
}

struct Operand {
  std::unique_ptr<Buffer> halves;
  /// The sum of all products A B is the dot product of these two.
  std::vector<std::int64_t> sum_at_k;
};

Operand random_operand(const Gpu& gpu, std::uint32_t rows, std::uint32_t k, std::uint32_t seed) {
  constexpr std::array<std::uint16_t, 7> minus_three_to_three{0xC200, 0xC000, 0xBC00, 0, 0x3C00, 0x4000, 0x4200};
  std::vector<std::uint16_t> halves;
  std::vector<std::int64_t> sums(k);
  for (std::uint32_t i = 0; i < rows * k; ++i) {
    const std::uint32_t choice = pattern(i, seed) % minus_three_to_three.size();
    halves.push_back(minus_three_to_three[choice]);
    sums[i % k] += std::int64_t{choice} - 3;
  }
  return {gpu.upload(halves), sums};
}

void measure(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  const Instruction instruction = instruction_for(gpu.info);
  const Operand a = random_operand(gpu, instruction.m, instruction.k, 1);
  const Operand b = random_operand(gpu, instruction.n, instruction.k, 2);
  const Shape shape = lab.verifying() ? gpu.full_grid(128) : Shape{gpu.info.units * std::uint64_t{4}, 256};
  const auto totals = gpu.zeroed(shape.total() * sizeof(std::int32_t));
  const auto stamps = gpu.zeroed(16);
  std::uint32_t steps = 0;
  const auto enqueue = [&] {
    gpu.launch(instruction.kernel, shape, {*a.halves, *b.halves, steps, *totals, *stamps});
  };
  const auto seconds_of = [&](std::uint64_t loops) {
    steps = 16 * static_cast<std::uint32_t>(loops);
    return gpu.seconds(enqueue);
  };
  // A step adds at most 144 to a sum, and FP32 sums are exact below 2^23.
  steps = 16 * static_cast<std::uint32_t>(calibrate(seconds_of, lab.sample_seconds(15e-3), 3600));
  gpu.warm_up(enqueue);

  const std::uint64_t groups = shape.total() / instruction.group;
  const double flop = 2.0 * instruction.m * instruction.n * instruction.k * instruction.chains * steps *
                      static_cast<double>(groups);
  const ClockedRate peak = gpu.clocked_rate(flop, enqueue, *stamps, lab.samples());

  const auto once = std::inner_product(a.sum_at_k.begin(), a.sum_at_k.end(), b.sum_at_k.begin(), std::int64_t{0});
  const auto found = gpu.download<std::int32_t>(*totals);
  for (auto group = found.begin(); group != found.end(); group += instruction.group) {
    if (once == 0 ||
        std::accumulate(group, group + instruction.group, std::int64_t{0}) != once * steps * instruction.chains) {
      throw Error("{} on {} gave a wrong product", instruction.name, gpu.info.id);
    }
  }

  Metric& metric = lab.record(gpu_flops_matrix_fp16.id, peak.rate, {{"instruction", instruction.name}});
  if (instruction.lower_bound) metric.conditions["lower_bound"] = true;
  if (peak.clock) metric.conditions["clock"] = *peak.clock;
  metric.limit = peak_flops(gpu.info, "matrix.fp16", peak.clock);
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "gpu-matrix",
          .topic = "gpu",
          .scope = Scope::each_device,
          .summary = "Peak FP16 FLOP/s of the matrix units",
          .method =
              "Repeats one dense matrix instruction on small random integers, with FP32 accumulation and no memory "
              "traffic, at 2 m n k FLOP each. Every warp's sum is verified. Real products move data and draw more "
              "power, so they run slower than this roof.",
          .plan = [](const Lab&) { return Plan{.seconds = 1}; },
          .experiments = {{"fp16", measure, {gpu_flops_matrix_fp16}}}};
}

}  // namespace hwlimits
