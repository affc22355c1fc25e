// A machine instruction, as far as a profile needs it: what it touches, what it counts as, and what it does to the
// integer registers. Nothing here depends on where the code is loaded, so all processes share it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hwlimits::tracing {

using Address = std::uint64_t;
/// Those below 32 are the instruction set's integer registers.
using Register = std::uint8_t;

namespace reg {
inline constexpr Register first_scratch = 32;
inline constexpr Register second_scratch = 33;
inline constexpr Register third_scratch = 34;
/// It holds the instruction's own address.
inline constexpr Register here = 35;
inline constexpr Register zero = 36;
/// It stands for whatever is not followed, such as a vector's content.
inline constexpr Register unknown = 37;
inline constexpr Register discarded = 38;
inline constexpr Register count = 39;
}  // namespace reg

/// A register's content plus a constant.
struct Value {
  Register from = reg::zero;
  std::int64_t plus = 0;
};

inline Value constant(std::int64_t number) { return {reg::zero, number}; }

struct Access {
  Value base{};
  Register index = reg::zero;
  int index_shift = 0;
  /// Arm can take an index from a register's lower half.
  enum class Index : std::uint8_t { whole, unsigned_half, signed_half } index_part = Index::whole;
  int bytes = 0;
  bool reads = false;
  bool writes = false;
  /// Such a store does not first read the line that it fills.
  bool bypasses_caches = false;
  /// It is a variable on the stack, or a thread's own.
  bool is_local = false;
};

/// They have x86's numbers, in which an odd one is the opposite of the one before.
enum class Condition : std::uint8_t {
  overflow,
  no_overflow,
  below,
  not_below,
  equal,
  not_equal,
  not_above,
  above,
  negative,
  not_negative,
  parity,
  no_parity,
  less,
  not_less,
  not_greater,
  greater
};

enum class Operation : std::uint8_t {
  move,
  extend_sign,
  add,
  subtract,
  multiply,
  multiply_high,
  signed_multiply_high,
  divide,
  signed_divide,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  signed_shift_right,
  rotate_right,
  /// Gives `a` if the condition holds, and else `b`.
  select,
  /// These two go to `a` bytes past the step's access. A store writes `b`.
  load,
  store,
  /// These go to the instruction's target, on the condition or on `a`.
  branch,
  branch_if_zero,
  branch_unless_zero,
  /// Goes to the address `a`.
  jump
};

/// Its operands are cut to `bytes`, and its result is filled up with zeros.
struct Step {
  Operation operation = Operation::move;
  Register to = reg::discarded;
  Value a{};
  Value b{};
  int bytes = 8;
  bool sets_flags = false;
  Condition condition{};
  std::uint8_t access = 0;
};

struct Arithmetic {
  /// A multiply-add counts twice.
  int flops = 0;
  int precision_bits = 0;
  /// 0 for a scalar.
  int vector_bits = 0;
  /// It is of a kind that is not counted, such as FP16 or a matrix unit's.
  bool is_uncounted = false;

  bool any() const { return flops > 0 || is_uncounted; }
};

struct Instruction {
  enum class Kind : std::uint8_t { plain, branch, jump, atomic, pause, system_call, trap };

  int length = 0;
  Kind kind = Kind::plain;
  std::vector<Access> accesses{};
  /// A branch that is taken ends them.
  std::vector<Step> steps{};
  /// Where a branch goes, from the instruction's own address.
  std::int64_t target = 0;
  Arithmetic arithmetic{};

  /// The reference holds until the next call.
  Step& add(Operation operation, Register to, Value a, Value b = {}, int bytes = 8) {
    return steps.emplace_back(Step{operation, to, a, b, bytes});
  }
  void forget(Register which) { add(Operation::move, which, {reg::unknown}); }
  void forget_flags() { add(Operation::add, reg::discarded, {reg::unknown}).sets_flags = true; }
};

struct InstructionSet {
  /// Gives nothing for bytes that are no known instruction. `offset` is their place in their file.
  std::optional<Instruction> (*decode)(std::string_view bytes, Address offset);
  Register stack_pointer;
  /// It holds a system call's number. The next two are Linux's.
  Register call_number;
  int futex_call;
  int yield_call;
};

extern const InstructionSet x86_64;
extern const InstructionSet aarch64;

}  // namespace hwlimits::tracing
