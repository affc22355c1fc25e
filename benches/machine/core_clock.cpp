#include "machine/core_clock.hpp"

#include <algorithm>

#include "machine/clock.hpp"
#include "result/error.hpp"

// Both operands are registers, because some cores fold additions of constants while renaming.
#if defined(__x86_64__)
#define ADD "add %1, %0"
#define MULTIPLY "imul %1, %0"
#define NOTHING "nopl 0(%%rax)"
#elif defined(__aarch64__)
#define ADD "add %0, %0, %1"
#define MULTIPLY "mul %0, %0, %1"
#define NOTHING "nop"
#else
#error "hwlimits supports x86-64 and aarch64"
#endif
#define CHAIN(instruction) ".rept 128\n" instruction "\n.endr"

namespace hwlimits {
namespace {

/// Too wide for any core to treat as a small constant, and odd so that its powers never reach zero.
constexpr std::uint64_t operand = 0x9E3779B97F4A7C15;

std::uint64_t power(std::uint64_t base, std::uint64_t exponent) {
  std::uint64_t product = 1;
  for (; exponent > 0; exponent /= 2, base *= base) product *= exponent % 2 == 1 ? base : 1;
  return product;
}

/// The shortest of three, less the timer's own cost: an interrupt only ever adds time.
template <class Timed>
double uninterrupted(Timed seconds_of, std::uint64_t loops) {
  const auto shortest = [&](std::uint64_t count) {
    return std::min({seconds_of(count), seconds_of(count), seconds_of(count)});
  };
  const double whole = shortest(loops);
  return std::max({whole - shortest(0), whole / 2, 1e-9});
}

double idle_instruction_seconds(std::uint64_t loops) {
  return seconds_for([&] {
    for (std::uint64_t i = 0; i < loops; ++i) asm volatile(CHAIN(NOTHING)::);
  });
}

}  // namespace

double addition_seconds(std::uint64_t loops) {
  std::uint64_t sum = 0;
  const double seconds = seconds_for([&] {
    std::uint64_t value = 0;
    for (std::uint64_t i = 0; i < loops; ++i) asm volatile(CHAIN(ADD) : "+&r"(value) : "r"(operand) : "cc");
    sum = value;
  });
  if (sum != operand * loops * chain_length) throw Error("the addition chain gave a wrong sum");
  return seconds;
}

double multiplication_seconds(std::uint64_t loops) {
  std::uint64_t product = 0;
  const double seconds = seconds_for([&] {
    std::uint64_t value = 1;
    for (std::uint64_t i = 0; i < loops; ++i) asm volatile(CHAIN(MULTIPLY) : "+&r"(value) : "r"(operand) : "cc");
    product = value;
  });
  if (product != power(operand, loops * chain_length)) throw Error("the multiplication chain gave a wrong product");
  return seconds;
}

double clock_now() {
  constexpr std::uint64_t loops = 150;
  return static_cast<double>(loops * chain_length) / uninterrupted(addition_seconds, loops);
}

double issue_rate_now() {
  constexpr std::uint64_t loops = 300;
  return static_cast<double>(loops * chain_length) / uninterrupted(idle_instruction_seconds, loops);
}

}  // namespace hwlimits
