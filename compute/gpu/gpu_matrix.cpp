// Peak dense rate of the matrix units in each type, with FP32 sums (FP64 and INT32 for those two). The operands are
// small random integers: zeros draw less power and so run faster, and integers keep the sums exact for checking.
#include <cstring>
#include <numeric>

#include "compute/gpu/card_load.hpp"
#include "compute/gpu/matrix_instructions.hpp"
#include "harness/pattern.hpp"

namespace hwlimits {
namespace {

constexpr std::uint32_t steps_per_loop = 16;

MetricSpec spec_of(MatrixType type) {
  const std::string label = label_of(type);
  return {.id = "gpu.flops.matrix." + id_of(type),
          .unit = unit::flops,
          .better = Better::higher,
          .label = label + " matrix peak",
          .headline = type == MatrixType::fp16 ? Headline::on_pages : Headline::no,
          .meaning = {"instruction"},
          .remedy = remedy::slow_gpu,
          .cell = {"Peak", "matrix", label},
          .roof = {RoofKind::compute, label + " matrix"}};
}

/// A's rows and B's columns, each of k elements.
struct Operands {
  std::vector<int> a;
  std::vector<int> b;
  /// How often their product can be added up with no rounding.
  std::uint32_t most_steps = 0;
};

/// RDNA3 loses low bits where the terms of a sum differ in sign, and nothing says that it is exact where they
/// agree.
bool rounds_inexactly(const DeviceInfo& device, MatrixType type) {
  return device.architecture.starts_with("gfx11") && type != MatrixType::int8;
}

Operands random_operands(const MatrixInstruction& instruction, int least) {
  const auto draw = [&](std::uint32_t rows, std::uint32_t seed) {
    std::vector<int> elements(std::size_t{rows} * instruction.k);
    for (std::size_t i = 0; i < elements.size(); ++i)
      elements[i] = least + static_cast<int>(pattern(i, seed) % (4 - least));
    return elements;
  };
  // A step adds at most 9 k to a sum, and FP32 sums are exact below 2^23.
  return {draw(instruction.m, 1), draw(instruction.n, 2), (1U << 23U) / (9 * instruction.k)};
}

/// Hopper and Ada keep only 14 bits of an FP8 product's sums. So the second half of K takes back all that the first
/// adds but for one term, and each sum grows by 1 a step.
void make_sums_grow_slowly(Operands& operands, std::uint32_t k) {
  const std::uint32_t half = k / 2;
  for (std::size_t row = 0; row < operands.a.size(); row += k) {
    for (std::size_t i = row; i < row + half; ++i) operands.a[i + half] = operands.a[i];
    operands.a[row] = 1;
    operands.a[row + half] = 0;
  }
  for (std::size_t column = 0; column < operands.b.size(); column += k) {
    operands.b[column] = 1;
    for (std::size_t i = column; i < column + half; ++i) operands.b[i + half] = -operands.b[i];
  }
  // With the terms of one step on top, that stays under 2^13.
  operands.most_steps = (1U << 13U) - 9 * k;
}

/// The sum of all elements of A B.
std::int64_t product_sum(const Operands& operands, std::uint32_t k) {
  const auto sums_at_k = [k](const std::vector<int>& elements) {
    std::vector<std::int64_t> sums(k);
    for (std::size_t i = 0; i < elements.size(); ++i) sums[i % k] += elements[i];
    return sums;
  };
  const auto a = sums_at_k(operands.a);
  return std::inner_product(a.begin(), a.end(), sums_at_k(operands.b).begin(), std::int64_t{0});
}

std::unique_ptr<Buffer> upload_as(const Gpu& gpu, MatrixType type, const std::vector<int>& elements) {
  const NumberFormat format = format_of(type, gpu.info.architecture);
  std::vector<std::byte> bytes(elements.size() * format.bytes);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const std::uint64_t bits = format.encode(elements[i]);
    std::memcpy(&bytes[i * format.bytes], &bits, format.bytes);
  }
  return gpu.upload(bytes);
}

void verify(const Gpu& gpu, MatrixType type, const MatrixInstruction& instruction, const Buffer& totals,
            std::int64_t once, std::uint32_t steps) {
  const std::int64_t expected = once * steps * instruction.chains;
  // Half an instruction's worth, and the last two bits of each step's sum.
  const std::int64_t rounding = once / 2 + expected * steps / (1 << 22U);
  const std::int64_t tolerance = rounds_inexactly(gpu.info, type) ? rounding : 0;
  const auto found = gpu.download<std::int32_t>(totals);
  for (auto group = found.begin(); group != found.end(); group += instruction.group) {
    const std::int64_t sum = std::accumulate(group, group + instruction.group, std::int64_t{0});
    if (once == 0 || std::abs(sum - expected) > tolerance)
      throw WrongOutput("{} on {} gave a wrong product in {}", instruction.name, gpu.info.id, label_of(type));
  }
}

/// For a card whose kernels cannot count cycles.
std::optional<double> drivers_clock(const Gpu& gpu, const std::function<void()>& enqueue) {
  CardLoad load(gpu);
  for (int i = 0; i < 3; ++i) {
    enqueue();
    load.read();
    gpu.stream->wait();
  }
  return load.clock();
}

void measure(Lab& lab, MatrixType type) {
  const Gpu& gpu = lab.shared<Gpu>();
  const MatrixInstruction instruction = matrix_instruction(gpu.info, type);
  if (type == MatrixType::fp8 && gpu.device->find_kernel(instruction.kernel) == nullptr)
    throw Skip("FP8 on {} needs a build with a newer CUDA Toolkit", gpu.info.architecture);
  Operands operands = random_operands(instruction, rounds_inexactly(gpu.info, type) ? 0 : -3);
  if (type == MatrixType::fp8) make_sums_grow_slowly(operands, instruction.k);
  const auto a = upload_as(gpu, type, operands.a);
  const auto b = upload_as(gpu, type, operands.b);
  const Shape shape = lab.verifying() ? gpu.full_grid(128) : Shape{gpu.info.units * std::uint64_t{4}, 256};
  const auto totals = gpu.zeroed(shape.total() * sizeof(std::int32_t));
  const auto stamps = gpu.zeroed(16);

  std::uint32_t steps = 0;
  std::uint64_t launches = 1;
  const auto enqueue = [&] {
    for (std::uint64_t i = 0; i < launches; ++i)
      gpu.launch(instruction.kernel, shape, {*a, *b, steps, *totals, *stamps});
  };
  const auto seconds_of = [&](std::uint64_t loops) {
    steps = steps_per_loop * static_cast<std::uint32_t>(loops);
    return gpu.seconds(enqueue);
  };
  const double sample_seconds = lab.sample_seconds(10e-3);
  const double launch_seconds =
      seconds_of(calibrate(seconds_of, sample_seconds, operands.most_steps / steps_per_loop));
  launches = static_cast<std::uint64_t>(std::clamp(sample_seconds / launch_seconds, 1.0, 16.0));
  gpu.warm_up(enqueue);

  const std::uint64_t instructions = shape.total() / instruction.group * instruction.chains * steps * launches;
  const double flop = 2.0 * instruction.m * instruction.n * instruction.k * static_cast<double>(instructions);
  const ClockedRate peak = gpu.clocked_rate(flop, enqueue, *stamps, lab.samples());
  const auto clock = peak.clock ? peak.clock : drivers_clock(gpu, enqueue);
  const std::int64_t once = product_sum(operands, instruction.k);
  verify(gpu, type, instruction, *totals, once, steps);
  if (rounds_inexactly(gpu.info, type)) {
    // The rounding of a long run would hide a lost instruction.
    seconds_of(1);
    verify(gpu, type, instruction, *totals, once, steps);
  }

  Metric& metric = lab.record(spec_of(type).id, peak.rate, {{"instruction", instruction.name}});
  if (clock) metric.conditions["clock"] = *clock;
  if (instruction.lower_bound) {
    // The card's limit is that of its faster instruction, and would make a sound card look slow.
    metric.conditions["lower_bound"] = true;
  } else {
    metric.limit = matrix_peak(gpu.info, type, clock);
  }
}

std::vector<Experiment> experiments() {
  using enum MatrixType;
  std::vector<Experiment> all;
  for (const MatrixType type : {fp64, tf32, bf16, fp16, fp8, int8})
    all.push_back({id_of(type), [type](Lab& lab) { measure(lab, type); }, {spec_of(type)}});
  return all;
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "gpu-matrix",
          .topic = "gpu",
          .scope = Scope::each_device,
          .summary = "Peak rate of the matrix units in FP64, TF32, BF16, FP16, FP8 and INT8",
          .method =
              "Repeats one dense matrix instruction on small random integers, with sums of at least 32 bits and no "
              "memory traffic, at 2 m n k operations each. Every warp's sum is verified. Real products move data "
              "and draw more power, so they run slower than this roof.",
          .plan = [](const Lab&) { return Plan{.seconds = 2, .solo_share = stays_on_card}; },
          .experiments = experiments()};
}

}  // namespace hwlimits
