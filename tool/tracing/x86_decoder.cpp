// Turns what Zydis finds in an x86-64 instruction into steps.
#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <span>

#include "tracing/instruction.hpp"

namespace hwlimits::tracing {
namespace {

constexpr Register rax = 0, rcx = 1, rdx = 2, rsp = 4, rbp = 5, rsi = 6, rdi = 7;

/// Gives reg::unknown for any but the integer registers and their lowest parts.
Register number_of(ZydisRegister name) {
  if (name == ZYDIS_REGISTER_NONE) return reg::zero;
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 ? whole - ZYDIS_REGISTER_RAX : reg::unknown;
}

bool is_high_byte(ZydisRegister name) { return name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH; }

class X86Translator {
 public:
  X86Translator(const ZydisDecodedInstruction& decoded, std::span<const ZydisDecodedOperand> operands)
      : decoded_(decoded), operands_(operands), name_(ZydisMnemonicGetString(decoded.mnemonic)) {}

  Instruction translate() {
    out_.length = decoded_.length;
    const auto category = decoded_.meta.category;
    if (category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_PREFETCH) return out_;
    for (const auto& operand : operands_) {
      if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN)
        out_.accesses.push_back(access_of(operand));
    }
    out_.arithmetic = arithmetic();
    if (!(follow_move() || follow_arithmetic() || follow_wide_arithmetic() || follow_control() || follow_string()))
      forget_results();
    const bool swaps_with_memory = name_ == "xchg" && !out_.accesses.empty();
    if (has(ZYDIS_ATTRIB_HAS_LOCK) || swaps_with_memory) out_.kind = Instruction::Kind::atomic;
    if (name_ == "pause") out_.kind = Instruction::Kind::pause;
    if (name_ == "syscall") out_.kind = Instruction::Kind::system_call;
    if (name_ == "int3" || name_ == "ud2" || name_ == "hlt") out_.kind = Instruction::Kind::trap;
    return out_;
  }

 private:
  bool has(ZydisInstructionAttributes attribute) const { return (decoded_.attributes & attribute) != 0; }
  int bytes_of(std::size_t operand) const { return operands_[operand].size / 8; }
  Condition condition() const { return static_cast<Condition>(decoded_.opcode & 15); }

  Access access_of(const ZydisDecodedOperand& operand) const {
    const auto& memory = operand.mem;
    Access access{.base = {number_of(memory.base), memory.disp.value},
                  .index = number_of(memory.index),
                  .index_shift = memory.scale > 1 ? std::countr_zero(memory.scale) : 0,
                  .bytes = operand.size / 8,
                  .reads = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0,
                  .writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0,
                  .bypasses_caches = name_.find("movnt") != std::string::npos || has(ZYDIS_ATTRIB_HAS_REP)};
    if (memory.base == ZYDIS_REGISTER_RIP) access.base = {reg::here, decoded_.length + memory.disp.value};
    const bool is_threads_own = memory.segment == ZYDIS_REGISTER_FS || memory.segment == ZYDIS_REGISTER_GS;
    if (is_threads_own) access.base.from = reg::unknown;
    access.is_local = is_threads_own || (access.base.from == rsp && access.index == reg::zero);
    return access;
  }

  Arithmetic arithmetic() const {
    const std::string_view name = std::string_view(name_).substr(name_.starts_with('v') ? 1 : 0);
    const auto starts_with_any = [&](std::initializer_list<const char*> stems) {
      return std::ranges::any_of(stems, [&](const char* stem) { return name.starts_with(stem); });
    };
    if (starts_with_any({"fadd", "fsub", "fmul", "fdiv", "fsqrt"}) && !name_.starts_with('v')) return {1, 64};
    if (starts_with_any({"dpp", "dpbf16", "tdp", "fcm", "fmulc", "fmaddc"}) && !name.starts_with("fcmov"))
      return {.is_uncounted = true};
    const bool is_fused = starts_with_any({"fmadd", "fmsub", "fnmadd", "fnmsub"});
    if (!is_fused && !starts_with_any({"add", "sub", "mul", "div", "sqrt", "hadd", "hsub"})) return {};
    const std::string_view type = name.substr(name.size() - 2);
    if (type == "ph" || type == "sh") return {.is_uncounted = true};
    if (type != "ps" && type != "pd" && type != "ss" && type != "sd") return {};
    const int precision = type[1] == 'd' ? 64 : 32;
    const int vector = type[0] == 's' ? 0 : std::max<int>(128, decoded_.avx.vector_length);
    return {(is_fused ? 2 : 1) * std::max(1, vector / precision), precision, vector};
  }

  /// An operand in memory is always the first access.
  Value read(std::size_t place, Register scratch = reg::first_scratch) {
    const auto& operand = operands_[place];
    if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return constant(operand.imm.value.s);
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER)
      return {is_high_byte(operand.reg.value) ? reg::unknown : number_of(operand.reg.value)};
    out_.add(Operation::load, scratch, {}, {}, bytes_of(place));
    return {scratch};
  }

  /// Adds a step whose result goes to an operand. A byte or a word leaves the rest of its register as it is.
  void write(std::size_t place, Step step) {
    const auto& operand = operands_[place];
    const bool is_register = operand.type == ZYDIS_OPERAND_TYPE_REGISTER;
    const Register target = is_register ? number_of(operand.reg.value) : reg::unknown;
    step.to = target != reg::unknown && operand.size >= 32 ? target : reg::third_scratch;
    out_.steps.push_back(step);
    if (!is_register) out_.add(Operation::store, reg::discarded, {}, {step.to}, bytes_of(place));
    if (target == reg::unknown || step.to == target) return;
    if (is_high_byte(operand.reg.value)) return out_.forget(target);
    out_.add(Operation::bit_and, target, {target}, constant(-(1 << operand.size)));
    out_.add(Operation::bit_or, target, {target}, {step.to});
  }

  void compute(Operation operation, Value a, Value b, bool sets_flags) {
    write(0, {.operation = operation, .a = a, .b = b, .bytes = bytes_of(0), .sets_flags = sets_flags});
  }

  bool follow_move() {
    if (name_ == "mov" || name_ == "movzx") {
      write(0, {.a = read(1), .bytes = name_ == "mov" ? bytes_of(0) : bytes_of(1)});
    } else if (name_ == "movsx" || name_ == "movsxd" || name_ == "cdqe" || name_ == "cwde") {
      out_.add(Operation::extend_sign, reg::first_scratch, read(1), {}, bytes_of(1));
      compute(Operation::move, {reg::first_scratch}, {}, false);
    } else if (name_ == "cdq" || name_ == "cqo") {
      out_.add(Operation::signed_shift_right, rdx, {rax}, constant(8 * bytes_of(0) - 1), bytes_of(0));
    } else if (name_ == "lea") {
      const Access address = access_of(operands_[1]);
      const Register index = address.index_shift > 0 ? reg::first_scratch : address.index;
      if (index != address.index)
        out_.add(Operation::shift_left, index, {address.index}, constant(address.index_shift));
      compute(Operation::add, address.base, {index}, false);
    } else if (name_ == "xchg" && out_.accesses.empty()) {
      out_.add(Operation::move, reg::first_scratch, read(0));
      compute(Operation::move, read(1), {}, false);
      write(1, {.a = {reg::first_scratch}, .bytes = bytes_of(1)});
    } else if (decoded_.meta.category == ZYDIS_CATEGORY_CMOV) {
      write(0, {Operation::select, {}, read(1), read(0), bytes_of(0), false, condition()});
    } else if (decoded_.meta.category == ZYDIS_CATEGORY_SETCC) {
      write(0, {Operation::select, {}, constant(1), constant(0), 1, false, condition()});
    } else {
      return false;
    }
    return true;
  }

  bool follow_arithmetic() {
    using enum Operation;
    static const std::map<std::string, Operation> operations{{"add", add},
                                                             {"sub", subtract},
                                                             {"and", bit_and},
                                                             {"or", bit_or},
                                                             {"xor", bit_xor},
                                                             {"imul", multiply},
                                                             {"shl", shift_left},
                                                             {"shlx", shift_left},
                                                             {"shr", shift_right},
                                                             {"shrx", shift_right},
                                                             {"ror", rotate_right},
                                                             {"rorx", rotate_right},
                                                             {"sar", signed_shift_right},
                                                             {"sarx", signed_shift_right}};
    const std::size_t visible = decoded_.operand_count_visible;
    if (const auto found = operations.find(name_); found != operations.end() && visible >= 2) {
      const Value a = read(visible - 2);
      const Value b = read(visible - 1, reg::second_scratch);
      const bool clears = (name_ == "xor" || name_ == "sub") && a.from == b.from && a.from != reg::unknown;
      compute(found->second, clears ? Value{} : a, clears ? Value{} : b, !name_.ends_with('x'));
    } else if (name_ == "cmp" || name_ == "test") {
      const Value a = read(0);
      const Value b = read(1, reg::second_scratch);
      out_.add(name_ == "cmp" ? subtract : bit_and, reg::discarded, a, b, bytes_of(0)).sets_flags = true;
    } else if (name_ == "inc" || name_ == "dec") {
      compute(name_ == "inc" ? add : subtract, read(0), constant(1), true);
    } else if (name_ == "neg" || name_ == "not") {
      compute(subtract, constant(name_ == "neg" ? 0 : -1), read(0), name_ == "neg");
    } else if (name_ == "rol") {
      out_.add(subtract, reg::second_scratch, {}, read(1));
      compute(rotate_right, read(0), {reg::second_scratch}, false);
    } else {
      return false;
    }
    return true;
  }

  /// Compilers divide only what fits in the lower register.
  bool follow_wide_arithmetic() {
    using enum Operation;
    const bool divides = name_ == "div" || name_ == "idiv";
    if ((!divides && name_ != "mul" && name_ != "imul") || bytes_of(0) < 4) return false;
    const bool is_signed = name_.starts_with('i');
    const int bytes = bytes_of(0);
    const Value other{reg::first_scratch};
    out_.add(move, other.from, read(0));
    if (divides) {
      out_.add(is_signed ? signed_divide : divide, reg::second_scratch, {rax}, other, bytes);
      out_.add(multiply, other.from, {reg::second_scratch}, other, bytes);
      out_.add(subtract, rdx, {rax}, other, bytes);
      out_.add(move, rax, {reg::second_scratch});
    } else {
      out_.add(is_signed ? signed_multiply_high : multiply_high, rdx, {rax}, other, bytes);
      out_.add(multiply, rax, {rax}, other, bytes);
    }
    out_.forget_flags();
    return true;
  }

  /// The stack is always the last access.
  std::uint8_t stack_access() const { return static_cast<std::uint8_t>(out_.accesses.size() - 1); }

  void push(Value value) {
    out_.accesses.back().base.plus = -8;
    out_.add(Operation::store, reg::discarded, {}, value).access = stack_access();
    out_.add(Operation::move, rsp, {rsp, -8});
  }

  Value pop() {
    out_.add(Operation::load, reg::first_scratch, {}).access = stack_access();
    out_.add(Operation::move, rsp, {rsp, 8});
    return {reg::first_scratch};
  }

  bool follow_control() {
    const bool is_direct = !operands_.empty() && operands_[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (is_direct) out_.target = decoded_.length + operands_[0].imm.value.s;
    if (name_ == "push") {
      push(read(0));
    } else if (name_ == "pop") {
      compute(Operation::move, pop(), {}, false);
    } else if (name_ == "leave") {
      out_.add(Operation::move, rsp, {rbp});
      out_.add(Operation::move, rbp, pop());
    } else if (name_ == "ret" || name_ == "jmp" || name_ == "call") {
      out_.kind = Instruction::Kind::jump;
      Value goal{reg::here, out_.target};
      if (name_ == "ret" || !is_direct) goal = name_ == "ret" ? pop() : read(0);
      if (name_ == "call") push({reg::here, decoded_.length});
      out_.add(Operation::jump, reg::discarded, goal);
    } else if (decoded_.meta.category == ZYDIS_CATEGORY_COND_BR) {
      out_.kind = Instruction::Kind::branch;
      const bool goes_by_flags = name_.starts_with('j') && !name_.ends_with("cxz");
      out_.add(Operation::branch, reg::discarded, {}).condition = goes_by_flags ? condition() : Condition::parity;
    } else {
      return false;
    }
    return true;
  }

  /// A repeated copy or fill is a loop of one instruction.
  bool follow_string() {
    if (!has(ZYDIS_ATTRIB_HAS_REP) || !(name_.starts_with("movs") || name_.starts_with("stos"))) return false;
    out_.add(Operation::store, reg::discarded, {}, {reg::unknown}, bytes_of(0));
    out_.add(Operation::move, rdi, {rdi, bytes_of(0)});
    if (name_.starts_with("movs")) out_.add(Operation::move, rsi, {rsi, bytes_of(0)});
    out_.add(Operation::move, rcx, {rcx, -1});
    out_.add(Operation::branch_unless_zero, reg::discarded, {rcx});
    return true;
  }

  void forget_results() {
    for (std::size_t place = 0; place < out_.accesses.size(); ++place) {
      if (out_.accesses[place].writes)
        out_.add(Operation::store, reg::discarded, {}, {reg::unknown}, out_.accesses[place].bytes).access = place;
    }
    for (const auto& operand : operands_) {
      if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER || (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0)
        continue;
      if (ZydisRegisterGetClass(operand.reg.value) == ZYDIS_REGCLASS_FLAGS) out_.forget_flags();
      if (const Register written = number_of(operand.reg.value); written != reg::unknown) out_.forget(written);
    }
  }

  const ZydisDecodedInstruction& decoded_;
  std::span<const ZydisDecodedOperand> operands_;
  std::string name_;
  Instruction out_;
};

std::optional<Instruction> decode_x86(std::string_view bytes, Address /*offset*/) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &decoded, operands.data())))
    return {};
  return X86Translator(decoded, std::span(operands).first(decoded.operand_count)).translate();
}

}  // namespace

const InstructionSet x86_64{decode_x86, rsp, rax, 202, 24};

}  // namespace hwlimits::tracing
