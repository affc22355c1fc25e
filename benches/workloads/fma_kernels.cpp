#include "workloads/fma_kernels.hpp"

#include <array>
#include <utility>

#include "support/error.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "workloads/fma_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which compiles this file once for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hwlimits::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Enough to cover latency times pipes, and few enough to stay in 32 or 16 registers.
constexpr int chains = (HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3) ? 12 : 24;
constexpr bool is_fused = !HWY_ARCH_X86 || HWY_TARGET <= HWY_AVX2;

template <class Tag, class Vector>
HWY_INLINE double sum_of_lanes(Tag tag, Vector vector) {
  std::array<hn::TFromD<Tag>, hn::MaxLanes(Tag())> lanes{};
  hn::StoreU(vector, tag, lanes.data());
  double sum = 0;
  for (const auto lane : lanes) sum += lane;
  return sum;
}

/// NEON's fmla overwrites its addend, so there the chain must be the addend, or each step would need a copy.
/// Elsewhere it is a factor: without a fused instruction, a product of two constants would leave the loop.
template <class Vector>
HWY_INLINE Vector next_in_chain(Vector x, Vector factor, Vector term) {
  if constexpr (HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SCALAR) {
    return hn::MulAdd(factor, term, x);
  } else {
    return hn::MulAdd(x, factor, term);
  }
}

// The chains are a parameter pack, because scalable vectors cannot form arrays.
template <class Tag, class Vector, class... Chains>
HWY_INLINE double advance(Tag tag, std::uint32_t steps, Vector factor, Vector term, Chains... x) {
  for (std::uint32_t step = 0; step < steps; step += 2) {
    ((x = next_in_chain(x, factor, term)), ...);
    ((x = next_in_chain(x, factor, term)), ...);
  }
  return (sum_of_lanes(tag, x) + ...);
}

template <class Real, std::size_t Lanes, std::size_t... Chain>
double run_chains(std::uint32_t steps, double factor, double term) {
  const hn::CappedTag<Real, Lanes> tag;
  return advance(tag, steps, hn::Set(tag, static_cast<Real>(factor)), hn::Set(tag, static_cast<Real>(term)),
                 hn::Set(tag, static_cast<Real>(Chain))...);
}

template <class Real, std::size_t Lanes, std::size_t... Chain>
void add_width(std::vector<FmaKernel>& kernels, std::index_sequence<Chain...> /*chains*/) {
  if constexpr (Lanes == hn::MaxLanes(hn::CappedTag<Real, Lanes>())) {
    if (hn::Lanes(hn::CappedTag<Real, Lanes>()) == Lanes) {
      kernels.push_back({8 * sizeof(Real), Lanes, chains, run_chains<Real, Lanes, Chain...>, is_fused});
    }
  }
}

template <class Real, std::size_t... Bytes>
std::vector<FmaKernel> widths() {
  std::vector<FmaKernel> kernels;
  (add_width<Real, Bytes / sizeof(Real)>(kernels, std::make_index_sequence<chains>()), ...);
  return kernels;
}

std::vector<FmaKernel> kernels_for(int element_bits) {
  return element_bits == 64 ? widths<double, 8, 16, 32, 64>() : widths<float, 4, 16, 32, 64>();
}

}  // namespace hwlimits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hwlimits {

HWY_EXPORT(kernels_for);
std::vector<FmaKernel> fma_kernels(int element_bits) { return HWY_DYNAMIC_DISPATCH(kernels_for)(element_bits); }

double FmaKernel::verified_flop() const {
  constexpr std::uint32_t steps = 1U << 15U;
  if (run(steps, 1, 1) != expected(steps))
    throw WrongOutput("the {}-bit multiply-add kernel miscounted its steps", vector_bits());
  return flop(steps);
}

}  // namespace hwlimits
#endif
