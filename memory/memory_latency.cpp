// The latency ladder from L1 to RAM. The order is random because prefetchers predict any stride, and the pages are
// huge because TLB misses would pass for memory latency. Two more curves on base pages show what those cost.
#include "compute/core_clock.hpp"
#include "memory/ladder.hpp"
#include "memory/working_set.hpp"

namespace hwlimits {
namespace {

void record_levels(Lab& lab, const Cpu& cpu, const std::vector<Point>& curve, const Fields& shared, double clock) {
  const Levels levels = name_levels(curve, cpu.caches);
  for (int level = 0; level < cache_levels; ++level) {
    const std::string name = fmt::format("l{}", level + 1);
    if (const auto& plateau = levels[level]) {
      lab.record(name + ".size", plateau->capacity.value_or(Figure{}), shared);
      lab.record(name + ".latency", plateau->latency, shared).conditions["cycles"] = plateau->latency.value * clock;
      continue;
    }
    const char* reason = cpu.caches[level].size > 0 ? "unresolved: the curve shows no clear plateau"
                                                    : "neither the OS nor the curve shows this level";
    lab.unmeasured(name + ".size", reason);
    lab.unmeasured(name + ".latency", reason);
  }
}

/// The ladder's last rung for each kind of core, kept so that a whole run links that chain only once.
struct RamRungs {
  explicit RamRungs(Lab& /*lab*/) {}
  std::map<int, std::pair<Figure, Fields>> by_kind;
};

/// Of one core, with the page size and the clock that go with it.
std::pair<std::vector<Point>, Fields> climb(Lab& lab, const Cpu& cpu, const std::vector<Bytes>& sizes) {
  Chain chain(sizes.back(), lab.topology.line_size, Pages::huge);
  std::vector<double> clocks;
  const auto points = sweep_latency(lab, chain, sizes, lab.by_effort(2, 6, 9), [&](Bytes size) {
    clocks.push_back(clock_now());
    chain.link_random(size);
  });
  const Fields shared{{"page_size", chain.memory().page_size_obtained()}, {"clock", median(clocks)}};
  lab.shared<RamRungs>().by_kind[cpu.kind] = {points.back().figure, shared};
  return {points, shared};
}

void measure_ladder(Lab& lab) {
  lab.on_each_core_kind([&](const Cpu& cpu) {
    const auto [points, shared] =
        climb(lab, cpu, ladder_sizes(chain_working_set(lab, cpu).size, lab.by_effort(4, 4, 8)));
    lab.record({.id = "memory.latency",
                .label = "Random, huge pages requested",
                .x_unit = unit::bytes,
                .unit = unit::seconds,
                .conditions = shared,
                .points = points});
    record_levels(lab, cpu, points, shared, *number_in(shared, "clock"));
  });
}

/// A case of its own, because specs ask for this figure far more often than for the caches'.
void measure_ram(Lab& lab) {
  lab.on_each_core_kind([&](const Cpu& cpu) {
    const WorkingSet ram = chain_working_set(lab, cpu);
    const auto& rungs = lab.shared<RamRungs>().by_kind;
    if (!rungs.contains(cpu.kind)) climb(lab, cpu, {ram.size});
    const auto& [figure, shared] = rungs.at(cpu.kind);
    Metric& latency = lab.record("ram.latency", figure, shared);
    latency.conditions.merge(ram.conditions());
    latency.conditions["cycles"] = figure.value * *number_in(shared, "clock");
  });
}

void measure_base_pages(Lab& lab) {
  const Cpu& cpu = lab.topology.cpus.front();
  const Pin pin(cpu);
  const Bytes largest = std::min(chain_working_set(lab, cpu).size, 256 * MiB);
  Chain chain(largest, lab.topology.line_size, Pages::base);
  const auto record = [&](const char* id, const char* label, const std::function<void(Bytes)>& link) {
    lab.record({.id = id,
                .label = label,
                .x_unit = unit::bytes,
                .unit = unit::seconds,
                .conditions = {{"page_size", base_page_size()}},
                .points = sweep_latency(lab, chain, ladder_sizes(largest, lab.by_effort(1, 2, 4)),
                                        lab.by_effort(1, 2, 3), link)});
  };
  record("memory.latency.base_pages", "Random, base pages", [&](Bytes size) { chain.link_random(size); });
  record("memory.latency.page_groups", "Random within 32 base pages at a time",
         [&](Bytes size) { chain.link_in_groups(size, 32 * base_page_size()); });
}

std::vector<MetricSpec> ladder_metrics() {
  std::vector<MetricSpec> metrics;
  for (const int level : {1, 2, 3}) {
    metrics.push_back(
        {fmt::format("l{}.size", level), unit::bytes, Better::higher, fmt::format("L{} size", level)});
    metrics.push_back(
        {fmt::format("l{}.latency", level), unit::seconds, Better::lower, fmt::format("L{} latency", level)});
  }
  return metrics;
}

Plan plan(const Lab& lab) {
  const Bytes size = chain_working_set(lab, lab.topology.cpus.front()).size;
  const auto kinds = static_cast<double>(lab.topology.one_of_each_kind().size());
  return {.seconds = (3 + 2 * in_gib(size)) * kinds + 2, .memory = scaled(size, chain_copies)};
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "memory-latency",
      .topic = "memory",
      .summary = "The latency ladder from L1 to RAM, and each cache's size",
      .method =
          "One pinned core follows a single random cycle of cache lines, from 4 KiB to the larger of 256 MiB and "
          "four "
          "times its last cache, on huge pages where it can get them. The caches are the curve's plateaus, and a "
          "size is bracketed between the plateau's end and the point where half the loads miss. Every walk's last "
          "line is verified.",
      .plan = plan,
      .experiments = {{"ladder", measure_ladder, ladder_metrics()},
                      {"ram", measure_ram, {{"ram.latency", unit::seconds, Better::lower, "RAM latency"}}},
                      {"base_pages", measure_base_pages}}};
}

}  // namespace hwlimits
