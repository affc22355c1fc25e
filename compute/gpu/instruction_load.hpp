// The card's own matrix instruction, repeated on every unit with no memory traffic. The operands are small random
// integers: zeros draw less power and so run faster, and integers keep the sums exact for checking.
#pragma once

#include "compute/gpu/matrix_instructions.hpp"
#include "harness/gpu.hpp"

namespace hwlimits {

class InstructionLoad {
 public:
  /// One launch takes up to about `seconds`. Throws Skip where the card or this build has no such instruction.
  InstructionLoad(const Gpu& gpu, MatrixType type, double seconds);

  void enqueue() const { enqueue(steps_); }
  double flop() const;
  /// Throws unless the last launch gave the right sums, and then spoils them.
  void verify() const;

  const MatrixInstruction instruction;
  const std::unique_ptr<Buffer> stamps;

 private:
  void enqueue(std::uint32_t steps) const;
  void verify(std::uint32_t steps) const;

  const Gpu& gpu_;
  MatrixType type_;
  Shape shape_;
  std::unique_ptr<Buffer> a_;
  std::unique_ptr<Buffer> b_;
  std::unique_ptr<Buffer> totals_;
  /// What one instruction adds to the sum of all its elements.
  std::int64_t product_sum_ = 0;
  std::uint32_t steps_ = 0;
};

}  // namespace hwlimits
