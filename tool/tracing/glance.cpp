#include "tracing/glance.hpp"

#include <algorithm>

namespace hwlimits::tracing {
namespace {

/// Three give each operand two steps. The most instructions allow for a tuned product's unrolled loop.
constexpr std::size_t iterations_in_a_glance = 3;
constexpr std::size_t most_instructions_in_a_glance = 1500;

void note_accesses(const Emulator& emulator, std::map<Operand, std::size_t>& places, std::vector<Walk>& walks) {
  const auto& accesses = emulator.site()->instruction.accesses;
  for (std::size_t place = 0; place < accesses.size(); ++place) {
    if (accesses[place].is_local) continue;
    const Operand operand{emulator.site(), place};
    const auto address = emulator.registers().address_of(accesses[place]);
    const auto [known, is_new] = places.try_emplace(operand, walks.size());
    if (is_new) walks.push_back({operand, address, address.value_or(0)});
    Walk& walk = walks[known->second];
    if (is_new || !address || !walk.first) continue;
    const Address distance = std::max(*address, walk.last) - std::min(*address, walk.last);
    walk.longest_step = std::max(walk.longest_step, static_cast<std::int64_t>(distance));
    walk.last = *address;
    ++walk.steps;
  }
}

/// The state in which an iteration ended.
struct Lap {
  std::size_t instructions;
  Registers registers;
  std::optional<std::uint64_t> comparisons;
};

bool only_counts(const Lap& before, const Lap& after) {
  for (Register which = 0; which < reg::first_scratch; ++which) {
    if (after.registers[{which}].value_or(0) - before.registers[{which}].value_or(0) > 1) return false;
  }
  return after.comparisons && after.comparisons == before.comparisons;
}

bool stores(const Site* site) {
  return std::ranges::any_of(site->instruction.accesses,
                             [](const Access& one) { return one.writes && !one.is_local; });
}

}  // namespace

Glance glance_from(const std::shared_ptr<const AddressSpace>& space, const Reader& read,
                   const ThreadSample& sample) {
  Emulator emulator(space, read, sample);
  Glance glance;
  std::map<Operand, std::size_t> places;
  std::vector<Site*> path;
  std::vector<Lap> laps;
  while (emulator.site() != nullptr && path.size() < most_instructions_in_a_glance &&
         laps.size() < iterations_in_a_glance) {
    path.push_back(emulator.site());
    note_accesses(emulator, places, glance.walks);
    emulator.advance();
    if (emulator.site() == path.front())
      laps.push_back({path.size(), emulator.registers(), emulator.take_comparisons()});
  }
  if (laps.empty()) return {};
  const auto length = static_cast<std::ptrdiff_t>(laps.front().instructions);
  glance.iteration.assign(path.begin(), path.begin() + length);
  glance.is_regular =
      laps.size() > 1 && !emulator.has_guessed() && std::equal(path.begin() + length, path.end(), path.begin());
  glance.is_idle = glance.is_regular && only_counts(laps[laps.size() - 2], laps.back()) &&
                   std::ranges::none_of(glance.iteration, stores) && !work_of(glance.iteration).has_arithmetic();
  return glance;
}

void Work::add(const Instruction& instruction, double times) {
  const Arithmetic& arithmetic = instruction.arithmetic;
  flops += times * arithmetic.flops;
  has_uncounted = has_uncounted || arithmetic.is_uncounted;
  if (arithmetic.flops > 0) kinds[{arithmetic.precision_bits, arithmetic.vector_bits}] += times * arithmetic.flops;
  for (const Access& access : instruction.accesses) {
    // Spilled registers and constants are not the algorithm's data.
    if (access.is_local || access.base.from == reg::here) continue;
    accessed_bytes += times * access.bytes * (access.reads && access.writes ? 2 : 1);
  }
}

Work work_of(const std::vector<Site*>& sites) {
  Work work;
  for (const Site* site : sites) work.add(site->instruction);
  return work;
}

}  // namespace hwlimits::tracing
