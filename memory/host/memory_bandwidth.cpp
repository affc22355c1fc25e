// RAM bandwidth on one core, on all, and in between. One core is limited by the misses that it keeps in flight, so
// the best kernel differs from machine to machine and is searched for.
#include <map>

#include "workloads/streamer.hpp"
#include "workloads/working_set.hpp"

namespace hwlimits {
namespace {

const std::map<Operation, std::string> names{
    {Operation::read, "read"}, {Operation::write, "write"}, {Operation::copy, "copy"}, {Operation::triad, "triad"}};

struct Best {
  Variant variant;
  Figure figure;
  Fields conditions;
};
using Bests = std::map<Operation, Best>;

Bests best_on(const Lab& lab, const Cpus& cpus) {
  const WorkingSet ram = stream_working_set(lab, cpus, 3);
  Streamer streamer(lab, cpus, ram.size, true);
  Bests bests;
  for (const auto& entry : names) {
    const Variant winner = streamer.search(entry.first);
    Best best{winner, streamer.measure(winner, lab.samples()), streamer.conditions(winner)};
    best.conditions.merge(ram.conditions());
    bests.emplace(entry.first, best);
  }
  return bests;
}

struct OneCore {
  explicit OneCore(Lab& lab) : bests(best_on(lab, first_of(lab.topology.cpus, 1))) {}
  Bests bests;
};

/// Second hardware threads add misses in flight, which helps until the memory itself is the limit.
struct AllCores {
  explicit AllCores(Lab& lab) {
    for (const Cpus& cpus : {lab.topology.busy_cores(), lab.topology.busy_threads()}) {
      if (!by_threads.contains(cpus.size()))
        by_threads[cpus.size()] = cpus.size() == 1 ? lab.shared<OneCore>().bests : best_on(lab, cpus);
    }
  }
  std::map<std::size_t, Bests> by_threads;
};

void measure_one_core(Lab& lab) {
  for (const auto& [operation, best] : lab.shared<OneCore>().bests) {
    lab.record("ram.core_bandwidth." + names.at(operation), best.figure, best.conditions);
  }
}

void measure_all_cores(Lab& lab) {
  const auto& by_threads = lab.shared<AllCores>().by_threads;
  for (const auto& [operation, name] : names) {
    const Best& cores = by_threads.begin()->second.at(operation);
    const Best& threads = by_threads.rbegin()->second.at(operation);
    // Only a clear win counts, or the choice would favour the luckier of two equal runs.
    const Best& best = threads.figure.low > cores.figure.high ? threads : cores;
    lab.record("ram.bandwidth." + name, best.figure, best.conditions);
  }
}

void measure_scaling(Lab& lab) {
  auto by_threads = lab.shared<AllCores>().by_threads;
  const Bests many = by_threads.begin()->second;
  const Bests& one = by_threads[1] = lab.shared<OneCore>().bests;
  for (const std::size_t count : count_sweep(lab.topology.busy_cores().size())) {
    if (by_threads.contains(count)) continue;
    const Cpus cpus = first_of(lab.topology.cpus, count);
    Streamer streamer(lab, cpus, stream_working_set(lab, cpus, 3).size, true);
    for (const Operation operation : {Operation::read, Operation::triad}) {
      const Variant winner = fastest<Variant>({one.at(operation).variant, many.at(operation).variant},
                                              [&](const Variant& variant) { return streamer.rate(variant, 3e-3); });
      by_threads[count].emplace(operation, Best{winner, streamer.measure(winner, lab.point_samples()), {}});
    }
  }
  for (const Operation operation : {Operation::read, Operation::triad}) {
    Curve& curve = lab.record({.id = "ram.scaling." + names.at(operation),
                               .label = "RAM " + names.at(operation) + " against threads",
                               .x_unit = unit::number,
                               .unit = unit::bandwidth});
    for (const auto& [count, bests] : by_threads)
      curve.points.push_back({static_cast<double>(count), bests.at(operation).figure});
  }
}

MetricSpec bandwidth(const std::string& stem, const std::string& operation, const std::string& cores) {
  MetricSpec spec{.id = stem + operation,
                  .unit = unit::bandwidth,
                  .better = Better::higher,
                  .label = fmt::format("RAM {}, {}", operation, cores),
                  .meaning = {"page_size"},
                  .remedy = remedy::low_ram_bandwidth,
                  .cell = {"RAM", cores, operation}};
  // Reads stand beside those of the caches.
  if (operation == "read") spec.cell = {"Memory", "RAM", "read, " + cores};
  return spec;
}

std::vector<MetricSpec> one_core_metrics() {
  std::vector<MetricSpec> specs;
  for (const auto& [operation, name] : names) {
    MetricSpec& spec = specs.emplace_back(bandwidth("ram.core_bandwidth.", name, "one core"));
    if (operation == Operation::read) spec.headline = Headline::on_pages;
  }
  return specs;
}

std::vector<MetricSpec> all_core_metrics() {
  std::vector<MetricSpec> specs;
  for (const auto& [operation, name] : names) {
    MetricSpec& spec = specs.emplace_back(bandwidth("ram.bandwidth.", name, "all cores"));
    spec.roof = {RoofKind::memory, "RAM"};
    if (operation != Operation::triad) continue;
    spec.headline = Headline::in_specs;
    spec.column = "RAM triad";
  }
  return specs;
}

Plan plan(const Lab& lab) {
  const Bytes size = stream_working_set(lab, lab.topology.busy_threads(), 3).size;
  const auto counts = static_cast<double>(count_sweep(lab.topology.busy_cores().size()).size());
  const double searches = lab.topology.busy_threads().size() > lab.topology.busy_cores().size() ? 3 : 2;
  // Many threads fill their arrays side by side.
  const double filling = in_gib(size) / std::sqrt(static_cast<double>(lab.topology.busy_cores().size()));
  const double each = 0.33 + filling;
  return {.seconds = (each + 0.55) * searches + (0.2 + 0.8 * in_gib(size)) * std::max(0.0, counts - 2),
          .repeat_seconds = each * searches,
          .memory = 3 * size};
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "memory-bandwidth",
          .topic = "memory",
          .summary = "RAM read, write, copy and triad, on one core and against thread count",
          .method =
              "Pinned threads stream arrays that they first touched, each at least 256 MiB and four times all the "
              "caches in "
              "use. Vector width, streams, streaming stores and prefetch are searched, then the winner is measured "
              "afresh "
              "and its output verified. Only useful bytes count, as in STREAM, from the earliest start to the "
              "latest finish.",
          .plan = plan,
          .experiments = {{"one_core", measure_one_core, one_core_metrics()},
                          {"all_cores", measure_all_cores, all_core_metrics()},
                          {"scaling", measure_scaling}}};
}

}  // namespace hwlimits
