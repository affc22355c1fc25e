// Read bandwidth of each cache level, and against the working set.
#include "memory/host/cache_sizes.hpp"
#include "memory/host/ladder.hpp"
#include "workloads/streamer.hpp"
#include "workloads/working_set.hpp"

namespace hwlimits {
namespace {

Bytes largest_size(const Lab& lab) { return chain_working_set(lab, lab.topology.cpus.front()).size; }

/// The CPUs, with cache sizes from a latency sweep where the OS reports none, as many Arm machines do.
struct SizedCpus {
  explicit SizedCpus(Lab& lab) : cores(lab.topology.busy_cores()) {
    if (cores.front().caches[0].size > 0) return;
    const Pin pin(cores.front());
    Chain chain(largest_size(lab), lab.topology.line_size, Pages::huge);
    const Levels levels = name_levels(climb_ladder(lab, chain, largest_size(lab)));
    for (auto& cpu : cores) {
      for (int level = 0; level < cache_levels; ++level) {
        // Taking the L3 as shared by all errs towards a working set that fits.
        const auto size = levels[level] ? levels[level]->capacity.value_or(Figure{}).value : 0;
        cpu.caches[level] = {static_cast<Bytes>(size), level == 2 ? 0 : cpu.core};
      }
    }
  }
  Cpus cores;
};

void measure_on(Lab& lab, const Cpus& cpus, int level, const std::string& id) {
  const auto size = size_served_by(level, cpus);
  if (!size) {
    return lab.unmeasured(id, cpus.front().caches[level].size == 0
                                  ? "neither the OS nor the curve shows this level"
                                  : "no working set fits this cache without fitting the one below");
  }
  // Each thread's buffer takes whole huge pages.
  if ((*size + 2 * MiB) * cpus.size() > lab.memory_budget)
    return lab.unmeasured(id, "the memory limit is too low for its buffers");
  Streamer streamer(lab, cpus, *size * cpus.size(), false);
  const Variant winner = streamer.search(Operation::read);
  lab.record(id, streamer.measure(winner, lab.samples(), 2e-3), streamer.conditions(winner));
}

MetricSpec read_bandwidth(int level, const char* kind, const std::string& cores) {
  const std::string cache = fmt::format("L{}", level + 1);
  return {.id = fmt::format("l{}.{}.read", level + 1, kind),
          .unit = unit::bandwidth,
          .better = Better::higher,
          .label = fmt::format("{} read, {}", cache, cores),
          .meaning = {"page_size"},
          .remedy = remedy::slow_caches,
          .cell = {"Memory", cache, "read, " + cores}};
}

Experiment level_experiment(int level) {
  const MetricSpec one = read_bandwidth(level, "core_bandwidth", "one core");
  MetricSpec all = read_bandwidth(level, "bandwidth", "all cores");
  all.roof = {RoofKind::cache, all.cell.row};
  const auto measure = [=](Lab& lab) {
    const Cpus& cores = lab.shared<SizedCpus>().cores;
    lab.on_each_core_kind(
        [&](const Cpu& cpu) { measure_on(lab, {cpu.caches[0].size > 0 ? cpu : cores.front()}, level, one.id); });
    measure_on(lab, cores, level, all.id);
  };
  return {fmt::format("l{}", level + 1), measure, {one, all}};
}

void measure_sweep(Lab& lab) {
  Curve& curve = lab.record({.id = "memory.bandwidth",
                             .label = "One core's reads against working set",
                             .x_unit = unit::bytes,
                             .unit = unit::bandwidth});
  const StreamKernel widest = stream_kernels(Operation::read).front();
  const std::vector<Variant> variants{{Operation::read, widest, 1}, {Operation::read, widest, 4}};
  for (const Bytes size : ladder_sizes(largest_size(lab), lab.by_effort(1, 2, 4))) {
    if (size % stream_granule != 0) continue;
    Streamer streamer(lab, first_of(lab.topology.cpus, 1), size, false);
    const Variant winner = fastest(
        variants, [&](const Variant& variant) { return streamer.rate(variant, lab.sample_seconds(0.25e-3)); });
    curve.points.push_back({static_cast<double>(size), streamer.measure(winner, lab.point_samples(), 1e-3)});
  }
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "memory-cache-bandwidth",
          .topic = "memory",
          .summary = "Read bandwidth of L1, L2 and L3, on one core and on all",
          .method =
              "Each pinned thread rereads an array that overflows the level below and fits well inside its share "
              "of the "
              "level measured. Vector width, streams and prefetch are searched, then the winner is measured "
              "afresh. Every "
              "pass is verified by checksum.",
          .plan =
              [](const Lab& lab) {
                return Plan{.seconds = 0.9 + 2 * in_gib(largest_size(lab)),
                            .repeat_seconds = 0.25,
                            .memory = scaled(largest_size(lab), chain_copies)};
              },
          .experiments = {level_experiment(0), level_experiment(1), level_experiment(2), {"sweep", measure_sweep}}};
}

}  // namespace hwlimits
