// What a store costs at each level. The core does not wait for a store: it puts it in a buffer and goes on, so
// scattered stores overlap and cost a fraction of a load. A fence after each shows the whole wait.
#include "memory/host/sized_cpus.hpp"
#include "support/text.hpp"
#include "workloads/scatter.hpp"

namespace hwlimits {
namespace {

const std::array<std::string, cache_levels + 1> level_names{"L1", "L2", "L3", "RAM"};

const char* kind_of(bool fenced) { return fenced ? "fenced" : "scattered"; }
std::string id_of(int level, bool fenced) {
  return lower_case(level_names.at(level)) + ".store." + kind_of(fenced);
}

Figure time_stores(const Lab& lab, ScatteredStores& stores, bool fenced, double quantum, Stretch stretch) {
  const double each = std::min(stores.seconds_per_store(1024, fenced), stores.seconds_per_store(1024, fenced));
  const auto count = std::max(least_loads, static_cast<std::uint64_t>(quantum / std::max(each, 1e-10)));
  // A fenced store waits for its own line, and hardly for the one that is written back.
  if (!fenced)
    stretch.refill =
        std::min(stores.size(), lab.watch().own_cpu.last_cache().size) / lab.topology.line_size / count;
  Figure figure = lab.calm_sample([&] { return stores.seconds_per_store(count, fenced); }, Better::lower, stretch);
  stores.verify();
  return figure;
}

/// Returns the time of a fenced store.
double measure_level(Lab& lab, ScatteredStores& stores, int level, const WorkingSet& buffer,
                     bool has_shrunk = false) {
  stores.cover(buffer.size);
  const bool is_ram = level == cache_levels;
  const auto measure = [&](bool fenced) {
    const Figure time =
        time_stores(lab, stores, fenced, is_ram ? 0.3e-3 : brief_quantum, {.seconds = is_ram ? 12e-3 : 4e-3});
    Metric& metric = lab.record(id_of(level, fenced), time, buffer.conditions());
    metric.conditions["page_size"] = stores.memory().page_size_obtained();
    if (has_shrunk) metric.conditions["shrunk"] = true;
    return time.value;
  };
  measure(false);
  return measure(true);
}

/// The time of a fenced store to RAM in this pass, by the kind of core.
struct RamTimes {
  explicit RamTimes(Lab& /*lab*/) {}
  std::map<int, double> of_kind;
};

/// Other work can only take the L3 away, so what it has held once stands.
std::optional<Bytes> size_in_l3(Lab& lab, const Cpu& cpu, Bytes wanted) {
  const std::string key = "stores_in_l3@" + lab.place.text();
  const auto known = lab.recall(key);
  Bytes held = known.empty() ? 0 : known[0];
  if (held < wanted && (known.empty() || lab.full_pass())) {
    const double known_ram_time = lab.shared<RamTimes>().of_kind[cpu.kind];
    ScatteredStores stores(known_ram_time > 0 ? 2 * wanted : chain_working_set(lab, cpu).size,
                           lab.topology.line_size);
    const auto fenced_time_at = [&](Bytes size) {
      stores.cover(size);
      return time_stores(lab, stores, true, brief_quantum, {.seconds = 4e-3, .is_point = true}).value;
    };
    const double ram_time = known_ram_time > 0 ? known_ram_time : fenced_time_at(stores.memory().size());
    held = std::max(held, size_held_by_l3(wanted, cpu.caches[1].size, ram_time, fenced_time_at).value_or(0));
    lab.remember(key, {held});
  }
  return held > 0 ? std::optional(held) : std::nullopt;
}

void measure_cache(Lab& lab, int level, const Cpu& cpu) {
  const auto leave_out = [&](const char* reason) {
    for (const bool fenced : {false, true}) lab.unmeasured(id_of(level, fenced), reason);
  };
  auto size = size_served_by(level, {cpu});
  if (!size) return leave_out(why_unserved(level, cpu));
  if (level == 2) size = size_in_l3(lab, cpu, *size);
  if (!size) return leave_out("stores just past the L2 are about as slow as those to RAM, so no L3 serves them");
  // A buffer that is covered whole is taken for one in RAM.
  ScatteredStores stores(*size + 4 * KiB, lab.topology.line_size);
  measure_level(lab, stores, level, {*size, false}, size < size_served_by(level, {cpu}));
}

void measure_caches(Lab& lab) {
  const auto& cpus = lab.shared<SizedCpus>();
  lab.on_each_core_kind([&](const Cpu& cpu) {
    for (int level = 0; level < cache_levels; ++level) measure_cache(lab, level, cpus.sized(cpu));
  });
}

void measure_ram(Lab& lab) {
  lab.on_each_core_kind([&](const Cpu& cpu) {
    const WorkingSet ram = chain_working_set(lab, cpu);
    ScatteredStores stores(ram.size, lab.topology.line_size);
    lab.shared<RamTimes>().of_kind[cpu.kind] = measure_level(lab, stores, cache_levels, ram);
  });
}

void measure_sweep(Lab& lab) {
  const Cpu& cpu = lab.topology.cpus.front();
  const Pin pin(cpu);
  const Bytes largest = chain_working_set(lab, cpu).size;
  ScatteredStores stores(largest, lab.topology.line_size);
  const auto curve_of = [&](bool fenced) -> Curve& {
    return lab.record({.id = fenced ? CurveId("memory.store.fenced") : CurveId("memory.store.scattered"),
                       .label = fenced ? "Fenced stores" : "Scattered stores",
                       .x_unit = unit::bytes,
                       .unit = unit::seconds,
                       .conditions = {{"page_size", stores.memory().page_size_obtained()}}});
  };
  Curve& scattered = curve_of(false);
  Curve& fenced = curve_of(true);
  for (const Bytes size : ladder_sizes(largest, lab.by_effort(1, 1, 4))) {
    stores.cover(size);
    const auto x = static_cast<double>(size);
    scattered.points.push_back({x, time_stores(lab, stores, false, brief_quantum, point_stretch)});
    fenced.points.push_back({x, time_stores(lab, stores, true, brief_quantum, point_stretch)});
  }
}

std::vector<MetricSpec> store_metrics(int first_level, int last_level) {
  std::vector<MetricSpec> specs;
  for (int level = first_level; level <= last_level; ++level) {
    const bool is_ram = level == cache_levels;
    for (const bool fenced : {false, true}) {
      specs.push_back({.id = id_of(level, fenced),
                       .unit = unit::seconds,
                       .better = Better::lower,
                       .label = fmt::format("{} {} store", level_names.at(level), kind_of(fenced)),
                       .meaning = {"page_size"},
                       .base_page_loss = level > 0 ? base_page_loss_when_scattered : 1,
                       .scatter = is_ram ? Scatter::usual : Scatter::core,
                       .remedy = is_ram ? remedy::slow_ram : remedy::slow_caches,
                       .cell = {"Stores", level_names.at(level), kind_of(fenced)}});
    }
  }
  return specs;
}

Plan plan(const Lab& lab) {
  const Bytes size = chain_working_set(lab, lab.topology.cpus.front()).size;
  const auto kinds = static_cast<double>(lab.topology.one_of_each_kind().size());
  const double pass = (0.04 + 0.3 * in_gib(size)) * kinds;
  return {.seconds = pass + 0.1 + 0.4 * in_gib(size), .repeat_seconds = pass, .memory = scaled(size, chain_copies)};
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "memory-stores",
      .topic = "memory",
      .summary = "The time of a scattered store and of a fenced one, from L1 to RAM",
      .method =
          "One pinned core stores a word to each cache line of a buffer in random order, on huge pages where it "
          "can get them: first with nothing between the stores, then with a full fence after each. The buffers "
          "have the sizes of those for cache bandwidth and for ram.latency. The stored values are read back.",
      .plan = plan,
      .experiments = {{"ram", measure_ram, store_metrics(cache_levels, cache_levels)},
                      {"caches", measure_caches, store_metrics(0, cache_levels - 1)},
                      {"sweep", measure_sweep}}};
}

}  // namespace hwlimits
