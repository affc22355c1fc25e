// The latency ladder from L1 to RAM. The order is random because prefetchers predict any stride, and the pages are
// huge because TLB misses would pass for memory latency. Two more curves on base pages show what those cost.
#include <bit>

#include "memory/host/ladder.hpp"
#include "workloads/working_set.hpp"

namespace hwlimits {
namespace {

const MetricSpec ram_latency{.id = "ram.latency",
                             .unit = unit::seconds,
                             .better = Better::lower,
                             .label = "RAM latency",
                             .headline = Headline::in_specs,
                             .meaning = {"page_size"},
                             .base_page_loss = base_page_loss_when_scattered,
                             .remedy = remedy::slow_ram,
                             .cell = {"Memory", "RAM", "latency"},
                             .rung = "RAM",
                             .column = "RAM latency"};

void record_latency(Lab& lab, const std::string& id, const Figure& latency, double clock, const Chain& chain,
                    Fields conditions) {
  conditions.insert(
      {{"page_size", chain.memory().page_size_obtained()}, {"clock", clock}, {"cycles", latency.value * clock}});
  lab.record(id, latency, conditions);
}

/// The ladder of this pass, and that of all passes so far.
struct Ladder {
  std::vector<Point> own;
  std::vector<Point> whole;
  double clock = 0;

  static const Point& point_at(const std::vector<Point>& curve, double size) {
    const auto found = std::ranges::lower_bound(curve, size, {}, &Point::x);
    return found == curve.end() ? curve.back() : *found;
  }
  static const Figure& at(const std::vector<Point>& curve, double size) { return point_at(curve, size).figure; }
};

/// Past the last cache the sizes are costly and only draw the curve, so the other passes stop short of the first.
Bytes reach_of_ladder(const Lab& lab, const Cpu& cpu) {
  const Bytes all = chain_working_set(lab, cpu).size;
  const auto reach = lab.recall("ladder@" + lab.place.text() + ".reach");
  if (reach.empty()) return all;
  return std::min(all, lab.full_pass() ? std::bit_ceil(4 * reach[0]) : reach[0]);
}

Ladder climb(const Lab& lab, Chain& chain) {
  const std::string key = "ladder@" + lab.place.text();
  Ladder ladder{climb_ladder(lab, chain, chain.memory().size()), {}};
  ladder.whole = lab.whole_run(key, ladder.own);
  const auto last_cached = std::find_if(ladder.whole.rbegin(), ladder.whole.rend(),
                                        [](const Point& point) { return point.figure.value <= slowest_cache; });
  if (last_cached != ladder.whole.rend())
    lab.remember(key + ".reach", {static_cast<Bytes>(Ladder::point_at(ladder.whole, 1.5 * last_cached->x).x)});
  // The L1 takes a fixed number of cycles, so its best quanta had the best clock.
  const Point cycle{1, {.value = 1 / ladder.own.front().figure.seen.clock}};
  ladder.clock = 1 / lab.whole_run(key + ".cycle", {cycle}).front().figure.value;
  return ladder;
}

void record_level(Lab& lab, const std::string& name, const Plateau& plateau, const Ladder& ladder,
                  const Chain& chain) {
  Figure size = plateau.capacity.value_or(Figure{});
  // Whoever shares the core also shares its caches.
  size.seen = Ladder::at(ladder.own, size.value).seen;
  lab.record(name + ".size", size, {{"page_size", chain.memory().page_size_obtained()}, {over_passes, true}});
  Figure latency = Ladder::at(ladder.whole, plateau.middle);
  latency.typical = Ladder::at(ladder.own, plateau.middle).typical;
  latency.seen = Ladder::at(ladder.own, plateau.middle).seen;
  record_latency(lab, name + ".latency", latency, ladder.clock, chain,
                 {{"working_set", static_cast<Bytes>(plateau.middle)}, {over_passes, true}});
}

/// One chain for each kind of core, so that the ladder and its last rung fill one buffer between them.
struct Chains {
  explicit Chains(Lab& lab) : lab(lab) {}

  Chain& of(const Cpu& cpu, Bytes size) {
    if (!chain || kind != cpu.kind || chain->memory().size() < size)
      chain.emplace(size, lab.topology.line_size, Pages::huge);
    kind = cpu.kind;
    return *chain;
  }

  Lab& lab;
  std::optional<Chain> chain;
  int kind = 0;
};

void measure_ladder(Lab& lab) {
  lab.on_each_core_kind([&](const Cpu& cpu) {
    Chain& chain = lab.shared<Chains>().of(cpu, reach_of_ladder(lab, cpu));
    const Ladder ladder = climb(lab, chain);
    lab.record({.id = "memory.latency",
                .label = "Random, huge pages requested",
                .x_unit = unit::bytes,
                .unit = unit::seconds,
                .conditions = {{"page_size", chain.memory().page_size_obtained()}, {"clock", ladder.clock}},
                .points = ladder.own});
    Levels levels = name_levels(ladder.whole);
    if (!levels[2]) levels[2] = narrow_last_level(ladder.whole, levels, cpu.caches[2].size);
    for (int level = 0; level < cache_levels; ++level) {
      const std::string name = fmt::format("l{}", level + 1);
      if (const auto& plateau = levels[level]) record_level(lab, name, *plateau, ladder, chain);
      const char* reason = cpu.caches[level].size > 0 ? "unresolved: the curve shows no clear plateau"
                                                      : "neither the OS nor the curve shows this level";
      lab.unmeasured(name + ".size", reason);
      lab.unmeasured(name + ".latency", reason);
    }
  });
}

/// What huge pages could give at best, so that `check` can tell slow memory from small pages.
double latency_on_few_pages(const Lab& lab, Chain& chain) {
  chain.link_in_ram_on_few_pages();
  return lab.calm_sample([&] { return chain.seconds_per_load(chain.nodes() * 3 / 4); }).value;
}

/// A case of its own, because specs ask for this figure far more often than for the caches'.
void measure_ram(Lab& lab) {
  lab.on_each_core_kind([&](const Cpu& cpu) {
    Chain& chain = lab.shared<Chains>().of(cpu, chain_working_set(lab, cpu).size);
    chain.link_in_ram();
    const Figure latency = chase(lab, chain, ram_quantum, chase_in_ram);
    Fields conditions = chain_working_set(lab, cpu).conditions();
    if (chain.memory().page_size_obtained() == base_page_size())
      conditions["latency_on_few_pages"] = latency_on_few_pages(lab, chain);
    record_latency(lab, "ram.latency", latency, latency.seen.clock, chain, conditions);
  });
}

void measure_base_pages(Lab& lab) {
  const Cpu& cpu = lab.topology.cpus.front();
  const Pin pin(cpu);
  lab.shared<Chains>().chain.reset();
  const Bytes past_caches = std::clamp(std::bit_ceil(2 * cpu.last_cache().size), 64 * MiB, 128 * MiB);
  const Bytes largest = std::min(chain_working_set(lab, cpu).size, lab.by_effort(64 * MiB, past_caches, 256 * MiB));
  Chain chain(largest, lab.topology.line_size, Pages::base);
  const auto record = [&](CurveId id, const char* label, const std::function<void(Bytes)>& link) {
    lab.record({.id = id,
                .label = label,
                .x_unit = unit::bytes,
                .unit = unit::seconds,
                .conditions = {{"page_size", base_page_size()}},
                .points = sweep_latency(lab, chain, ladder_sizes(largest, lab.by_effort(1, 1, 4)), link)});
  };
  record("memory.latency.base_pages", "Random, base pages", [&](Bytes size) { chain.link_random(size); });
  record("memory.latency.page_groups", "Random within 32 base pages at a time",
         [&](Bytes size) { chain.link_in_groups(size, 32 * base_page_size()); });
}

std::vector<MetricSpec> ladder_metrics() {
  std::vector<MetricSpec> metrics;
  for (const int level : {1, 2, 3}) {
    const std::string cache = fmt::format("L{}", level);
    metrics.push_back({.id = fmt::format("l{}.size", level),
                       .unit = unit::bytes,
                       .better = Better::higher,
                       .label = cache + " size",
                       .meaning = {"page_size"},
                       .base_page_loss = level > 1 ? base_page_loss_when_scattered : 1,
                       .scatter = level == 3 ? Scatter::placement : Scatter::core,
                       .remedy = remedy::slow_caches,
                       .cell = {"Memory", cache, "size"}});
    metrics.push_back({.id = fmt::format("l{}.latency", level),
                       .unit = unit::seconds,
                       .better = Better::lower,
                       .label = cache + " latency",
                       .meaning = {"page_size"},
                       .base_page_loss = level > 1 ? base_page_loss_when_scattered : 1,
                       .scatter = Scatter::core,
                       .remedy = remedy::slow_caches,
                       .cell = {"Memory", cache, "latency"},
                       .rung = cache});
  }
  return metrics;
}

Plan plan(const Lab& lab) {
  const Bytes size = chain_working_set(lab, lab.topology.cpus.front()).size;
  const auto kinds = static_cast<double>(lab.topology.one_of_each_kind().size());
  return {.seconds = (0.3 + 1.2 * in_gib(size)) * kinds + 0.2,
          .repeat_seconds = (0.13 + 0.3 * in_gib(size)) * kinds,
          .memory = scaled(size, chain_copies)};
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "memory-latency",
          .topic = "memory",
          .summary = "The latency ladder from L1 to RAM, and each cache's size",
          .method =
              "One pinned core follows a single random cycle of cache lines, from 4 KiB to the larger of 256 MiB "
              "and four times its last cache, on huge pages where it can get them. The caches are the curve's "
              "plateaus, and a size is bracketed between the points where 15% and 40% of the loads miss. Every "
              "walk's last line is verified.",
          .plan = plan,
          .experiments = {{"ladder", measure_ladder, ladder_metrics()},
                          {"ram", measure_ram, {ram_latency}},
                          {"base_pages", measure_base_pages}}};
}

}  // namespace hwlimits
