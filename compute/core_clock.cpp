#include "compute/core_clock.hpp"

#include <vector>

#include "machine/clock.hpp"
#include "result/error.hpp"
#include "result/statistics.hpp"

// Both operands are registers, because some cores fold additions of constants while renaming.
#if defined(__x86_64__)
#define ADD "add %1, %0"
#define MULTIPLY "imul %1, %0"
#elif defined(__aarch64__)
#define ADD "add %0, %0, %1"
#define MULTIPLY "mul %0, %0, %1"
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
  constexpr std::uint64_t loops = 1000;
  std::vector<double> clocks(5);
  for (double& clock : clocks) clock = static_cast<double>(loops * chain_length) / addition_seconds(loops);
  return median(clocks);
}

}  // namespace hwlimits
