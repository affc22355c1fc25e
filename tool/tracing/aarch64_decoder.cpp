// Turns what Capstone finds in an AArch64 instruction into steps. SVE is not followed.
#include <capstone/capstone.h>

#include <array>
#include <map>
#include <memory>

#include "support/text.hpp"
#include "tracing/instruction.hpp"

namespace hwlimits::tracing {
namespace {

constexpr Register link_register = 30;
constexpr Register arm_stack_pointer = 31;

csh capstone() {
  static const csh handle = [] {
    csh opened = 0;
    cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &opened);
    cs_option(opened, CS_OPT_DETAIL, CS_OPT_ON);
    return opened;
  }();
  return handle;
}

struct ArmRegister {
  Register number = reg::unknown;
  int bytes = 8;

  explicit ArmRegister(unsigned id) {
    static const std::map<std::string, Register> named{
        {"fp", 29}, {"lr", link_register}, {"sp", arm_stack_pointer}, {"xzr", reg::zero}, {"wzr", reg::zero}};
    static const std::map<char, int> sizes{{'b', 1}, {'h', 2}, {'s', 4}, {'w', 4}, {'q', 16}, {'v', 16}};
    const std::string name = id == ARM64_REG_INVALID ? "xzr" : cs_reg_name(capstone(), id);
    if (name[0] == 'x' || name[0] == 'w') number = leading_integer(name.substr(1)).value_or(reg::unknown);
    if (named.contains(name)) number = named.at(name);
    if (name != "sp" && sizes.contains(name[0])) bytes = sizes.at(name[0]);
  }
};

class ArmTranslator {
 public:
  explicit ArmTranslator(const cs_insn& decoded)
      : decoded_(decoded), details_(decoded.detail->arm64), name_(decoded.mnemonic), text_(decoded.op_str) {}

  Instruction translate() {
    out_.arithmetic = arithmetic();
    if (!(follow_control() || follow_memory() || follow_move() || follow_arithmetic())) forget_results();
    if (is_any({"yield", "wfe", "isb"})) out_.kind = Instruction::Kind::pause;
    if (name_ == "svc") out_.kind = Instruction::Kind::system_call;
    if (is_any({"brk", "hlt", "udf"})) out_.kind = Instruction::Kind::trap;
    return out_;
  }

 private:
  bool is_any(std::initializer_list<const char*> names) const { return contains(names, name_); }
  bool starts_with_any(std::initializer_list<const char*> stems) const {
    return std::ranges::any_of(stems, [&](const char* stem) { return name_.starts_with(stem); });
  }
  const cs_arm64_op& operand(int place) const { return details_.operands[place]; }
  ArmRegister register_at(int place) const { return ArmRegister(operand(place).reg); }
  bool is_integer() const {
    return details_.op_count > 0 && operand(0).type == ARM64_OP_REG && register_at(0).number != reg::unknown;
  }
  Register result() const { return register_at(0).number == reg::zero ? reg::discarded : register_at(0).number; }
  Value last_operand_from_here() const {
    return {reg::here, operand(details_.op_count - 1).imm - static_cast<std::int64_t>(decoded_.address)};
  }

  Condition condition() const {
    using enum Condition;
    constexpr std::array conditions{equal,        not_equal, not_below,   below,      negative,
                                    not_negative, overflow,  no_overflow, above,      not_above,
                                    not_less,     less,      greater,     not_greater};
    const std::size_t place = details_.cc - ARM64_CC_EQ;
    return place < conditions.size() ? conditions[place] : parity;
  }

  Arithmetic arithmetic() const {
    const bool is_fused = is_any({"fmla", "fmls", "fmadd", "fmsub", "fnmadd", "fnmsub"});
    if (!is_fused && !is_any({"fadd", "faddp", "fsub", "fmul", "fnmul", "fdiv", "fsqrt"}))
      return {.is_uncounted = starts_with_any({"fml", "fcmla", "bfml", "bfdot", "bfmmla"})};
    static const std::map<std::string, Arithmetic> shapes{
        {"d", {1, 64}}, {"s", {1, 32}}, {"2d", {2, 64, 128}}, {"4s", {4, 32, 128}}, {"2s", {2, 32, 64}}};
    const std::string first = text_.substr(0, text_.find(','));
    const auto shape = shapes.find(first[0] == 'v' ? first.substr(first.find('.') + 1) : first.substr(0, 1));
    if (shape == shapes.end()) return {.is_uncounted = true};
    Arithmetic counted = shape->second;
    counted.flops *= is_fused ? 2 : 1;
    return counted;
  }

  Value read(int place) {
    const cs_arm64_op& source = operand(place);
    if (source.type == ARM64_OP_IMM) return constant(source.imm << source.shift.value);
    Value value{register_at(place).number};
    const auto then = [&](Operation operation, int bytes) {
      out_.add(operation, reg::second_scratch, value, constant(source.shift.value), bytes);
      value = {reg::second_scratch};
    };
    if (source.ext != ARM64_EXT_INVALID)
      then(source.ext >= ARM64_EXT_SXTB ? Operation::extend_sign : Operation::move, 1 << ((source.ext - 1) % 4));
    if (source.shift.type == ARM64_SFT_LSL) then(Operation::shift_left, register_at(0).bytes);
    if (source.shift.type == ARM64_SFT_LSR) then(Operation::shift_right, register_at(0).bytes);
    if (source.shift.type == ARM64_SFT_ASR) then(Operation::signed_shift_right, register_at(0).bytes);
    if (source.shift.type == ARM64_SFT_ROR) then(Operation::rotate_right, register_at(0).bytes);
    return value;
  }

  Step& compute(Operation operation, Value a, Value b = {}) {
    return out_.add(operation, result(), a, b, register_at(0).bytes);
  }

  bool follow_control() {
    if (is_any({"b", "bl", "br", "blr", "ret"})) {
      out_.kind = Instruction::Kind::jump;
      Value goal = details_.op_count == 0 ? Value{link_register} : read(0);
      if (is_any({"b", "bl"})) goal = last_operand_from_here();
      out_.add(Operation::move, reg::first_scratch, goal);
      if (is_any({"bl", "blr"})) out_.add(Operation::move, link_register, {reg::here, 4});
      out_.add(Operation::jump, reg::discarded, {reg::first_scratch});
      return true;
    }
    if (!starts_with_any({"b.", "cbz", "cbnz", "tbz", "tbnz"})) return false;
    out_.kind = Instruction::Kind::branch;
    out_.target = last_operand_from_here().plus;
    if (name_.starts_with("b.")) {
      out_.add(Operation::branch, reg::discarded, {}).condition = condition();
      return true;
    }
    const auto bits = name_[0] == 't' ? static_cast<std::int64_t>(std::uint64_t{1} << operand(1).imm) : -1;
    out_.add(Operation::bit_and, reg::first_scratch, read(0), constant(bits), register_at(0).bytes);
    out_.add(name_.ends_with("nz") ? Operation::branch_unless_zero : Operation::branch_if_zero, reg::discarded,
             {reg::first_scratch});
    return true;
  }

  /// For each of the registers that it moves.
  int bytes_moved() const {
    if (name_.ends_with("sw")) return 4;
    if (name_.ends_with('b') || name_.ends_with('h')) return name_.ends_with('b') ? 1 : 2;
    const bool moves_one_lane = name_.ends_with("1r") || text_.find("}[") != std::string::npos;
    if (moves_one_lane) return text_.find("d}") != std::string::npos ? 8 : 4;
    return register_at(0).bytes;
  }

  bool follow_memory() {
    int place = 0;
    while (place < details_.op_count && operand(place).type != ARM64_OP_MEM) ++place;
    const bool is_atomic = starts_with_any({"ldx", "ldax", "stx", "stlx"});
    const bool loads = name_.starts_with("ld");
    if (place == details_.op_count || (!loads && !name_.starts_with("st"))) return false;
    const cs_arm64_op& memory = operand(place);
    const Register base = ArmRegister(memory.mem.base).number;
    const int each = bytes_moved();
    Access access{.base = {base, memory.mem.disp},
                  .index = ArmRegister(memory.mem.index).number,
                  .index_shift = static_cast<int>(memory.shift.value),
                  .bytes = each * place,
                  .reads = loads,
                  .writes = !loads,
                  .is_local = base == arm_stack_pointer && memory.mem.index == ARM64_REG_INVALID};
    if (memory.ext == ARM64_EXT_UXTW) access.index_part = Access::Index::unsigned_half;
    if (memory.ext == ARM64_EXT_SXTW) access.index_part = Access::Index::signed_half;
    out_.accesses.push_back(access);
    if (is_atomic) {
      out_.kind = Instruction::Kind::atomic;
      return false;
    }
    loads ? load_registers(place, each) : store_registers(place, each);
    if (details_.writeback)
      out_.add(Operation::add, base, access.base, place + 1 < details_.op_count ? read(place + 1) : Value{});
    return true;
  }

  /// A pair goes through the scratch registers, since the first may overwrite the address.
  void load_registers(int count, int each) {
    if (!is_integer()) return;
    for (int place = 0; place < count; ++place)
      out_.add(Operation::load, reg::first_scratch + place, constant(std::int64_t{place} * each), {}, each);
    for (int place = 0; place < count; ++place) {
      const Register scratch = reg::first_scratch + place;
      if (name_.ends_with("sw") || name_.ends_with("sh") || name_.ends_with("sb"))
        out_.add(Operation::extend_sign, scratch, {scratch}, {}, each);
      if (register_at(place).number != reg::zero)
        out_.add(Operation::move, register_at(place).number, {scratch}, {}, register_at(place).bytes);
    }
  }

  void store_registers(int count, int each) {
    for (int place = 0; place < count; ++place)
      out_.add(Operation::store, reg::discarded, constant(std::int64_t{place} * each), read(place), each);
  }

  bool follow_move() {
    using enum Operation;
    if (!is_integer()) return false;
    const Value scratch{reg::first_scratch};
    if (is_any({"mov", "movz", "mvn", "movn"})) {
      compute(bit_xor, read(1), constant(name_.ends_with('n') ? -1 : 0));
    } else if (name_ == "movk") {
      out_.add(bit_and, scratch.from, read(0), constant(~(std::int64_t{0xffff} << operand(1).shift.value)));
      compute(bit_or, scratch, read(1));
    } else if (is_any({"adr", "adrp"})) {
      compute(move, last_operand_from_here());
    } else if (name_ == "sxtw") {
      out_.add(extend_sign, result(), read(1), {}, 4);
    } else if (is_any({"ubfiz", "sbfiz"})) {
      const std::int64_t unused = 64 - operand(3).imm;
      out_.add(shift_left, scratch.from, read(1), constant(unused));
      out_.add(name_[0] == 's' ? signed_shift_right : shift_right, scratch.from, scratch, constant(unused));
      compute(shift_left, scratch, read(2));
    } else if (is_any({"csel", "csinc"})) {
      compute(select, read(1), {read(2).from, name_ == "csinc" ? 1 : 0}).condition = condition();
    } else if (is_any({"cset", "cinc"})) {
      const Register from = name_ == "cset" ? reg::zero : read(1).from;
      compute(select, {from, 1}, {from}).condition = condition();
    } else {
      return false;
    }
    return true;
  }

  bool follow_arithmetic() {
    using enum Operation;
    static const std::map<std::string, Operation> operations{{"add", add},
                                                             {"adds", add},
                                                             {"cmn", add},
                                                             {"sub", subtract},
                                                             {"subs", subtract},
                                                             {"cmp", subtract},
                                                             {"neg", subtract},
                                                             {"and", bit_and},
                                                             {"ands", bit_and},
                                                             {"tst", bit_and},
                                                             {"orr", bit_or},
                                                             {"eor", bit_xor},
                                                             {"mul", multiply},
                                                             {"udiv", divide},
                                                             {"lsl", shift_left},
                                                             {"lsr", shift_right},
                                                             {"ror", rotate_right},
                                                             {"sdiv", signed_divide},
                                                             {"asr", signed_shift_right},
                                                             {"umulh", multiply_high},
                                                             {"smulh", signed_multiply_high}};
    if (!is_integer()) return false;
    if (is_any({"madd", "msub"})) {
      out_.add(multiply, reg::first_scratch, read(1), read(2));
      compute(name_ == "madd" ? add : subtract, read(3), {reg::first_scratch});
      return true;
    }
    if (!operations.contains(name_)) return false;
    const bool only_compares = is_any({"cmp", "cmn", "tst"});
    const Value b = read(details_.op_count - 1);
    Step& step = compute(operations.at(name_), name_ == "neg" ? Value{} : read(details_.op_count - 2), b);
    if (only_compares) step.to = reg::discarded;
    step.sets_flags = only_compares || name_.ends_with('s');
    // Arm's carry is that of a subtraction only if a constant is added as its negative.
    if (step.sets_flags && step.operation == add && b.from == reg::zero) {
      step.operation = subtract;
      step.b.plus = -b.plus;
    }
    return true;
  }

  void forget_results() {
    if (starts_with_any({"ccm", "fcmp", "fccmp"})) return out_.forget_flags();
    if (is_integer()) out_.forget(result());
    if (details_.update_flags) out_.forget_flags();
  }

  const cs_insn& decoded_;
  const cs_arm64& details_;
  std::string name_;
  std::string text_;
  Instruction out_{.length = 4};
};

/// Capstone 4 lacks the atomics of Armv8.1. These are their patterns in the Arm Architecture Reference Manual.
std::optional<Instruction> single_instruction_atomic(std::uint32_t word) {
  const bool compares = (word & 0x3fa07c00) == 0x08a07c00;
  const bool updates = (word & 0x3f200c00) == 0x38200000 && (word >> 12 & 15) <= 8;
  if (!compares && !updates) return {};
  Instruction atomic{.length = 4, .kind = Instruction::Kind::atomic};
  atomic.accesses.push_back(
      {.base = {static_cast<Register>(word >> 5 & 31)}, .bytes = 1 << (word >> 30), .reads = true, .writes = true});
  if (const Register result = (compares ? word >> 16 : word) & 31; result != 31) atomic.forget(result);
  return atomic;
}

std::optional<Instruction> decode_aarch64(std::string_view bytes, Address offset) {
  std::uint32_t word = 0;
  if (offset % 4 != 0 || bytes.copy(reinterpret_cast<char*>(&word), 4) != 4) return {};
  if (auto atomic = single_instruction_atomic(word)) return atomic;
  constexpr std::uint32_t sve_group = 2;
  cs_insn* decoded = nullptr;
  if ((word >> 25 & 15) == sve_group ||
      cs_disasm(capstone(), reinterpret_cast<const std::uint8_t*>(&word), 4, offset, 1, &decoded) != 1)
    return {};
  const std::unique_ptr<cs_insn, void (*)(cs_insn*)> owner(decoded, [](cs_insn* one) { cs_free(one, 1); });
  return ArmTranslator(*decoded).translate();
}

}  // namespace

const InstructionSet aarch64{decode_aarch64, arm_stack_pointer, 8, 98, 124};

}  // namespace hwlimits::tracing
