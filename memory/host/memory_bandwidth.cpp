// RAM bandwidth on one core, on all, and in between. One core is limited by the misses that it keeps in flight, so
// the best kernel differs from machine to machine and is searched for.
#include <array>
#include <map>

#include "analysis/ceilings.hpp"
#include "support/text.hpp"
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

/// Filling arrays takes longer than measuring them, so one set serves as many teams as it can.
class RamArrays {
 public:
  explicit RamArrays(Lab& lab) : lab_(lab) {}

  Streamer streamer_for(const Cpus& cpus) {
    const Bytes size = stream_working_set(lab_, cpus, 3).size;
    if (!arrays_ || !arrays_->can_lend(cpus, size)) {
      arrays_.reset();
      arrays_ = std::make_shared<Arrays>(on_nodes_of(cpus), size, true);
    }
    return {lab_, cpus, size, arrays_};
  }

 private:
  Cpus on_nodes_of(const Cpus& cpus) const {
    Cpus near = lab_.topology.busy_threads();
    std::erase_if(near, [&](const Cpu& one) {
      return std::none_of(cpus.begin(), cpus.end(), [&](const Cpu& cpu) { return cpu.numa_node == one.numa_node; });
    });
    return near;
  }

  Lab& lab_;
  std::shared_ptr<Arrays> arrays_;
};

Bests best_on(Lab& lab, const Cpus& cpus, const std::vector<Operation>& operations) {
  if (operations.empty()) return {};
  Streamer streamer = lab.shared<RamArrays>().streamer_for(cpus);
  std::map<Operation, Variant> winners;
  std::map<Operation, std::vector<Figure>> turns;
  // A pass costs far more than a stretch does, so each operation has two turns in it.
  for (int turn = 0; turn < (lab.options.pass > 0 ? 2 : 1); ++turn) {
    for (const Operation operation : operations) {
      if (turn == 0) winners.emplace(operation, streamer.search(operation));
      turns[operation].push_back(streamer.measure(winners.at(operation), stream_from_ram));
    }
  }
  Bests bests;
  for (const auto& [operation, winner] : winners) {
    Best best{winner, calmest_of(turns[operation], Better::higher), streamer.conditions(winner)};
    best.conditions.merge(stream_working_set(lab, cpus, 3).conditions());
    bests.emplace(operation, best);
  }
  return bests;
}

const std::vector<Operation> all_operations{Operation::read, Operation::write, Operation::copy, Operation::triad};

struct OneCore {
  explicit OneCore(Lab& lab) : bests(best_on(lab, first_of(lab.topology.cpus, 1), all_operations)) {}
  Bests bests;
};

/// Second hardware threads add misses in flight, which helps until the memory itself is the limit. Each full pass
/// finds out for which operations, and the others keep to that.
struct AllCores {
  explicit AllCores(Lab& lab) {
    const Cpus cores = lab.topology.busy_cores();
    const Cpus threads = lab.topology.busy_threads();
    const auto threads_won = lab.recall("threads_won");
    std::vector<Operation> for_cores;
    std::vector<Operation> for_threads;
    for (const Operation operation : all_operations) {
      const bool won = !lab.full_pass() && contains(threads_won, static_cast<std::uint64_t>(operation));
      if (!won) for_cores.push_back(operation);
      if (won || (lab.full_pass() && threads.size() > cores.size())) for_threads.push_back(operation);
    }
    on_cores = cores.size() == 1 ? lab.shared<OneCore>().bests : best_on(lab, cores, for_cores);
    bests = on_cores;
    std::vector<std::uint64_t> wins;
    for (const auto& [operation, best] : best_on(lab, threads, for_threads)) {
      // Only a clear win counts, or the choice would favour the luckier of two equal runs.
      if (lab.full_pass() && best.figure.low <= on_cores.at(operation).figure.high) continue;
      bests.insert_or_assign(operation, best);
      wins.push_back(static_cast<std::uint64_t>(operation));
    }
    lab.remember("threads_won", wins);
  }

  Bests on_cores;
  Bests bests;
};

void record(Lab& lab, const std::string& stem, const Bests& bests) {
  for (const auto& [operation, best] : bests) lab.record(stem + names.at(operation), best.figure, best.conditions);
}

void measure_one_core(Lab& lab) { record(lab, "ram.core_bandwidth.", lab.shared<OneCore>().bests); }
void measure_all_cores(Lab& lab) { record(lab, "ram.bandwidth.", lab.shared<AllCores>().bests); }

void measure_scaling(Lab& lab) {
  const Bests& one = lab.shared<OneCore>().bests;
  const Bests& many = lab.shared<AllCores>().on_cores;
  const std::size_t cores = lab.topology.busy_cores().size();
  std::map<std::size_t, Bests> by_threads{{1, one}, {cores, many}};
  auto counts = lab.thread_counts(cores);
  // Downwards, while the arrays of all cores are still there.
  std::reverse(counts.begin(), counts.end());
  for (const std::size_t count : counts) {
    if (by_threads.contains(count)) continue;
    Streamer streamer = lab.shared<RamArrays>().streamer_for(first_of(lab.topology.cpus, count));
    for (const Operation operation : {Operation::read, Operation::triad}) {
      const std::array ends{one.at(operation).variant, many.at(operation).variant};
      const Variant& winner =
          ends[winner_of_contest(2, {}, [&](std::size_t i) { return streamer.rate(ends[i], 1e-3); })];
      by_threads[count].emplace(operation, Best{winner, streamer.measure(winner, as_point(stream_from_ram)), {}});
    }
  }
  for (const Operation operation : {Operation::read, Operation::triad}) {
    Curve& curve =
        lab.record({.id = operation == Operation::read ? CurveId("ram.scaling.read") : CurveId("ram.scaling.triad"),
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
                  .base_page_loss = base_page_loss_when_streaming,
                  .remedy = remedy::low_ram_bandwidth,
                  .cell = {"Bandwidth", "RAM " + operation, cores}};
  return spec;
}

std::vector<MetricSpec> one_core_metrics() {
  std::vector<MetricSpec> specs;
  for (const auto& [operation, name] : names) {
    MetricSpec& spec = specs.emplace_back(bandwidth("ram.core_bandwidth.", name, "one core"));
    spec.roof = {RoofKind::core_memory, "RAM"};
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
  const auto counts = static_cast<double>(lab.planned_thread_counts(lab.topology.busy_cores().size()));
  const double searches = lab.topology.busy_threads().size() > lab.topology.busy_cores().size() ? 3 : 2;
  // The cores fill, evict and warm up their arrays side by side, until the memory itself is the limit.
  const double filling =
      in_gib(3 * size) / std::min(24.0, 1.5 * static_cast<double>(lab.topology.busy_cores().size()));
  const double warming_one_core = 0.1 * in_gib(stream_working_set(lab, first_of(lab.topology.cpus, 1), 3).size);
  const double pass = 0.3 + filling + warming_one_core;
  return {.seconds = pass + 0.2 * searches + (0.08 + filling / 4) * std::max(0.0, counts - 2),
          .repeat_seconds = pass,
          .memory = 3 * size};
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "memory-bandwidth",
          .topic = "memory",
          .summary = "RAM read, write, copy and triad, on one core and against thread count",
          .method =
              "Pinned threads stream arrays that they first touched, each at least 256 MiB and four times all the "
              "caches in use. Vector width, streams, streaming stores and prefetch are searched, then the winner "
              "is measured afresh and its output verified. Only useful bytes count, as in STREAM, in quanta "
              "of time that all threads have in common.",
          .plan = plan,
          .experiments = {{"one_core", measure_one_core, one_core_metrics()},
                          {"all_cores", measure_all_cores, all_core_metrics()},
                          {"scaling", measure_scaling}}};
}

}  // namespace hwlimits
