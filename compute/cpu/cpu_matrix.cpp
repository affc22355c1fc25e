// Peak BF16 FLOP/s of Intel's AMX tiles, which Highway does not reach. The operands are small random integers:
// zeros draw less power, and integers keep the sums exact for checking.
#include <array>
#include <bit>

#include "harness/benchmark.hpp"
#include "harness/pattern.hpp"
#include "harness/team.hpp"
#include "machine/inventory.hpp"

namespace hwlimits {
namespace {

const MetricSpec cpu_core_flops_matrix_bf16{.id = "cpu.core_flops.matrix.bf16",
                                            .unit = unit::flops,
                                            .better = Better::higher,
                                            .label = "BF16 matrix peak, one core",
                                            .meaning = {"instruction"},
                                            .scatter = Scatter::core,
                                            .remedy = remedy::slow_cpu,
                                            .cell = {"Compute", "BF16 matrix", "one core"}};
const MetricSpec cpu_flops_matrix_bf16{.id = "cpu.flops.matrix.bf16",
                                       .unit = unit::flops,
                                       .better = Better::higher,
                                       .label = "BF16 matrix peak, all cores",
                                       .headline = Headline::on_pages,
                                       .meaning = {"instruction"},
                                       .scatter = Scatter::core,
                                       .remedy = remedy::slow_cpu,
                                       .cell = {"Compute", "BF16 matrix", "all cores"},
                                       .roof = {RoofKind::compute, "BF16 matrix"}};

constexpr std::size_t rows = 16;
constexpr std::size_t depth = 32;
constexpr std::size_t accumulators = 4;
/// A step adds at most 288 to a sum, and FP32 sums are exact below 2^24.
constexpr std::uint64_t steps = 16384;

struct alignas(64) Tiles {
  /// Rows of 32 along K.
  std::array<std::uint16_t, rows * depth> a;
  /// Row r holds K = 2r and 2r + 1 for each of the 16 columns.
  std::array<std::uint16_t, rows * depth> b;
  std::array<std::array<float, rows * rows>, accumulators> sums;
};

int small_integer(std::size_t index, std::uint32_t seed) { return static_cast<int>(pattern(index, seed) % 7) - 3; }
std::uint16_t bfloat16(int value) {
  return static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(static_cast<float>(value)) >> 16U);
}

Tiles operands() {
  Tiles tiles{};
  for (std::size_t i = 0; i < rows * depth; ++i) {
    tiles.a[i] = bfloat16(small_integer(i, 1));
    tiles.b[i] = bfloat16(small_integer(i, 2));
  }
  return tiles;
}

/// Sets each accumulator to `steps` times A B.
void multiply([[maybe_unused]] Tiles& tiles) {
#if defined(__x86_64__)
  // Palette 1, with eight tiles of 16 rows by 64 bytes.
  alignas(64) std::array<std::uint8_t, 64> layout{1};
  for (std::size_t tile = 0; tile < 8; ++tile) {
    layout[16 + 2 * tile] = 64;
    layout[48 + tile] = rows;
  }
  std::uint64_t left = steps;
  asm volatile(
      "ldtilecfg (%[layout])\n"
      "tileloadd (%[a],%[row],1), %%tmm4\n tileloadd (%[a],%[row],1), %%tmm5\n"
      "tileloadd (%[b],%[row],1), %%tmm6\n tileloadd (%[b],%[row],1), %%tmm7\n"
      "1:\n"
      "tdpbf16ps %%tmm6, %%tmm4, %%tmm0\n tdpbf16ps %%tmm7, %%tmm4, %%tmm1\n"
      "tdpbf16ps %%tmm6, %%tmm5, %%tmm2\n tdpbf16ps %%tmm7, %%tmm5, %%tmm3\n"
      "dec %[left]\n jnz 1b\n"
      "tilestored %%tmm0, (%[sums],%[row],1)\n tilestored %%tmm1, 1024(%[sums],%[row],1)\n"
      "tilestored %%tmm2, 2048(%[sums],%[row],1)\n tilestored %%tmm3, 3072(%[sums],%[row],1)\n"
      "tilerelease"
      : [left] "+&r"(left)
      : [layout] "r"(layout.data()), [a] "r"(tiles.a.data()), [b] "r"(tiles.b.data()),
        [sums] "r"(tiles.sums.data()), [row] "r"(std::uint64_t{64})
      : "memory", "cc");
#endif
}

void verify(const Tiles& tiles) {
  for (std::size_t i = 0; i < rows * rows; ++i) {
    int product = 0;
    for (std::size_t k = 0; k < depth; ++k) {
      product += small_integer(i / rows * depth + k, 1) * small_integer(k / 2 * depth + i % rows * 2 + k % 2, 2);
    }
    for (const auto& sums : tiles.sums) {
      if (sums[i] != static_cast<float>(product) * steps) throw WrongOutput("the AMX kernel gave a wrong product");
    }
  }
}

void measure_on(Lab& lab, const Cpus& cpus, const char* id) {
  Team team(cpus);
  std::vector<Tiles> tiles(team.size(), operands());
  const auto step = [&](std::size_t member) {
    multiply(tiles[member]);
    return static_cast<double>(2 * rows * rows * depth * accumulators * steps);
  };
  team.rate(lab.sample_seconds(25e-3), step);
  const Figure flops = lab.calm_sample(team, step, {.seconds = 16e-3});
  for (const auto& own : tiles) verify(own);
  lab.record(id, flops, {{"threads", team.size()}, {"instruction", "tdpbf16ps"}});
}

void measure(Lab& lab) {
  measure_on(lab, first_of(lab.topology.cpus, 1), "cpu.core_flops.matrix.bf16");
  measure_on(lab, lab.topology.busy_cores(), "cpu.flops.matrix.bf16");
}

Plan plan(const Lab& /*lab*/) {
  if (!enable_matrix_tiles()) throw Skip("this CPU or kernel offers no AMX");
  return {.seconds = 0.1, .repeat_seconds = 0.1};
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "cpu-matrix",
          .topic = "cpu",
          .summary = "Peak BF16 FLOP/s of the AMX matrix unit",
          .method =
              "Repeats a 16 x 16 x 32 tile product on small random integers into four FP32 accumulators, with no "
              "memory traffic. Every element of the result is verified.",
          .plan = plan,
          .experiments = {{"bf16", measure, {cpu_core_flops_matrix_bf16, cpu_flops_matrix_bf16}}}};
}

}  // namespace hwlimits
