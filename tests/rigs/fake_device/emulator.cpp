#include "rigs/fake_device/emulator.hpp"

#include <bit>
#include <cstring>
#include <functional>
#include <map>
#include <unordered_map>

namespace hwlimits::fake {
namespace {

using Words = std::vector<std::uint64_t>;

Work work;
Bytes* loads = nullptr;
std::uint32_t thread_id = 0;
std::uint32_t block_id = 0;
std::uint32_t block_size = 0;
std::uint32_t warp_size = 0;
bool stop_at_barrier = false;
bool watching_lines = false;
/// The first block that read each line of 128 bytes, counted from the array that is the first argument.
std::uintptr_t first_argument = 0;
std::unordered_map<std::uintptr_t, std::uint32_t> line_readers;

std::map<std::string, std::function<void(const Words&)>>& kernels() {
  static std::map<std::string, std::function<void(const Words&)>> known;
  return known;
}

template <class Parameter>
Parameter from_bits(std::uint64_t bits) {
  Parameter value{};
  std::memcpy(&value, &bits, sizeof value);  // NOLINT(bugprone-sizeof-expression): pointers are meant
  return value;
}

template <class... Parameters>
bool enrol(const char* name, void (*kernel)(Parameters...)) {
  kernels()[name] = [kernel](const Words& words) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) { kernel(from_bits<Parameters>(words[Index])...); }
    (std::index_sequence_for<Parameters...>());
  };
  return true;
}

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
struct u32x4 {
  u32 x, y, z, w;
};

template <class Value>
Value tally(std::uint64_t& counter, std::uint64_t amount, Value value) {
  counter += amount;
  return value;
}

u32x4 load_from_l2(const u32x4* address) {
  if (watching_lines && !work.shares_lines) {
    const auto line = (std::bit_cast<std::uintptr_t>(address) - first_argument) / 128;
    work.shares_lines = line_readers.emplace(line, block_id).first->second != block_id;
  }
  return tally(work.l2_bytes, sizeof *address, *address);
}

#define DIALECT_HOST
#define HAS_FP64
#define KERNEL(name, parameters)                \
  void name parameters;                         \
  const bool name##_known = enrol(#name, name); \
  void name parameters
#define FUNCTION inline
#define GLOBAL
#define SHARED static
#define UNROLL
#define NO_UNROLL
#define THREAD_ID thread_id
#define BLOCK_ID block_id
#define BLOCK_SIZE block_size
// A block with a barrier runs twice: every thread up to it, then every thread through it.
#define BARRIER() \
  if (stop_at_barrier) return
#define ATOMIC_ADD(address, value) (*(address) += tally(work.atomics, 1, value))
#define LOAD(address) tally(*loads, sizeof *(address), *(address))
#define LOAD_PAST_L1(address) load_from_l2(address)
#define STORE(address, value) (*(address) = tally(work.memory_bytes, sizeof *(address), value))
#define LOAD_ONCE LOAD
#define STORE_ONCE STORE
#define MULTIPLY_ADD(x, factor, term) \
  tally(sizeof(x) == 8 ? work.fp64_flop : work.fp32_flop, 2, (x) * (factor) + (term))
#define FUSED_MULTIPLY_ADD MULTIPLY_ADD
#define CHAIN_ORIGIN(chain) u64(0)
#define CHAIN_FOLLOW(chain, link) tally(work.hops, 1, (chain)[(link) / 8])
#define make_u32x4(a, b, c, d) (u32x4{a, b, c, d})
#define float_of(bits) std::bit_cast<float>(bits)
#define bits_of(real) std::bit_cast<u32>(real)
#define nanosecond_count() u64(0)
// The back end fills the stamps in, once it knows how long the work took.
#define START_CLOCK()
#define STOP_CLOCK(where) (work.stamps = (where))

#include "device/dialect.h"
// The kernels, after the dialect.
#include "benches/libraries/terms.kernels.h"
#include "compute/gpu/cells.kernels.h"
#include "compute/gpu/diverge.kernels.h"
#include "compute/gpu/fill.kernels.h"
#include "compute/gpu/fma.kernels.h"
#include "compute/gpu/intensity.kernels.h"
#include "compute/gpu/launch.kernels.h"
#include "compute/gpu/operands.kernels.h"
#include "harness/array.kernels.h"
#include "harness/spin.kernels.h"
#include "interconnect/inplace.kernels.h"
#include "interconnect/trip.kernels.h"
#include "memory/gpu/access.kernels.h"
#include "memory/gpu/atomics.kernels.h"
#include "memory/gpu/chase.kernels.h"
#include "memory/gpu/onchip.kernels.h"
#include "memory/gpu/stream.kernels.h"

KERNEL(lanes_probe, (const u32* ones, u32* lanes, u32* counts)) {
  lanes[THREAD_ID] = THREAD_ID % warp_size;
  counts[THREAD_ID] = warp_size * ones[THREAD_ID];
}

}  // namespace

bool has_kernel(const std::string& name) { return kernels().contains(name); }

Work run_kernel(const std::string& name, Shape shape, const Words& arguments, std::uint32_t warp,
                bool watch_lines) {
  const auto& kernel = kernels().at(name);
  const bool shared = name.starts_with("onchip_shared");
  work = {};
  loads = shared ? &work.shared_bytes : &work.memory_bytes;
  if (name == "onchip_l1") loads = &work.l1_bytes;
  block_size = shape.threads;
  warp_size = warp;
  watching_lines = watch_lines;
  first_argument = arguments.empty() ? 0 : arguments.front();
  line_readers.clear();
  for (block_id = 0; block_id < shape.blocks; ++block_id) {
    for (int pass = shared ? 0 : 1; pass < 2; ++pass) {
      stop_at_barrier = pass == 0;
      for (thread_id = 0; thread_id < block_size; ++thread_id) kernel(arguments);
    }
  }
  return work;
}

}  // namespace hwlimits::fake
