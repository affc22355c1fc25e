#include "compute/gpu/instruction_load.hpp"

#include <cstring>
#include <numeric>

#include "harness/pattern.hpp"

namespace hwlimits {
namespace {

constexpr std::uint32_t steps_per_loop = 16;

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

}  // namespace

InstructionLoad::InstructionLoad(const Gpu& gpu, MatrixType type, double seconds)
    : instruction(matrix_instruction(gpu.info, type)),
      stamps(gpu.zeroed(16)),
      gpu_(gpu),
      type_(type),
      shape_(gpu.lab.verifying() ? gpu.full_grid(128) : Shape{gpu.info.units * std::uint64_t{4}, 256}),
      totals_(gpu.zeroed(shape_.total() * sizeof(std::int32_t))) {
  if (type == MatrixType::fp8 && gpu.device->find_kernel(instruction.kernel) == nullptr)
    throw Skip("FP8 on {} needs a build with a newer CUDA Toolkit", gpu.info.architecture);
  Operands operands = random_operands(instruction, rounds_inexactly(gpu.info, type) ? 0 : -3);
  if (type == MatrixType::fp8) make_sums_grow_slowly(operands, instruction.k);
  a_ = upload_as(gpu, type, operands.a);
  b_ = upload_as(gpu, type, operands.b);
  product_sum_ = product_sum(operands, instruction.k);
  const auto steps_in = [](std::uint64_t loops) { return steps_per_loop * static_cast<std::uint32_t>(loops); };
  const auto seconds_of = [&](std::uint64_t loops) { return gpu.seconds([&] { enqueue(steps_in(loops)); }); };
  steps_ = steps_in(calibrate(seconds_of, seconds, operands.most_steps / steps_per_loop));
}

double InstructionLoad::flop() const {
  const std::uint64_t instructions = shape_.total() / instruction.group * instruction.chains * steps_;
  return 2.0 * instruction.m * instruction.n * instruction.k * static_cast<double>(instructions);
}

void InstructionLoad::enqueue(std::uint32_t steps) const {
  gpu_.launch(instruction.kernel, shape_, {*a_, *b_, steps, *totals_, *stamps});
}

void InstructionLoad::verify() const {
  verify(steps_);
  if (!rounds_inexactly(gpu_.info, type_)) return;
  // The rounding of a long run would hide a lost instruction.
  enqueue(steps_per_loop);
  verify(steps_per_loop);
}

void InstructionLoad::verify(std::uint32_t steps) const {
  const std::int64_t expected = product_sum_ * steps * instruction.chains;
  // Half an instruction's worth, and the last two bits of each step's sum.
  const std::int64_t rounding = product_sum_ / 2 + expected * steps / (1 << 22U);
  const std::int64_t tolerance = rounds_inexactly(gpu_.info, type_) ? rounding : 0;
  const auto found = gpu_.download<std::int32_t>(*totals_);
  gpu_.fill(*totals_, 1);
  for (auto group = found.begin(); group != found.end(); group += instruction.group) {
    const std::int64_t sum = std::accumulate(group, group + instruction.group, std::int64_t{0});
    if (product_sum_ == 0 || std::abs(sum - expected) > tolerance)
      throw WrongOutput("{} on {} gave a wrong product in {}", instruction.name, gpu_.info.id, label_of(type_));
  }
}

}  // namespace hwlimits
