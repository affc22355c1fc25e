// The other benchmarks last milliseconds, which a turbo allowance or a cold heat sink covers. This one lasts as
// long as asked, and reads the clock too, so that throttling can be told from a neighbour.
#include "harness/sustain.hpp"
#include "machine/core_clock.hpp"
#include "protocol/reading.hpp"
#include "workloads/burn.hpp"
#include "workloads/fma_kernels.hpp"
#include "workloads/streamer.hpp"
#include "workloads/working_set.hpp"

namespace hwlimits {
namespace {

const MetricSpec flops{.id = "sustained.cpu.flops",
                       .unit = unit::flops,
                       .better = Better::higher,
                       .label = "FP64 sustained",
                       .remedy = remedy::slow_cpu};
const MetricSpec triad{.id = "sustained.ram.bandwidth",
                       .unit = unit::bandwidth,
                       .better = Better::higher,
                       .label = "RAM triad sustained",
                       .remedy = remedy::low_ram_bandwidth};

void measure(Lab& lab) {
  const Cpus cores = lab.topology.busy_cores();
  const WorkingSet ram = stream_working_set(lab, cores, 3);
  Streamer streamer(lab, cores, ram.size, true);
  const Variant variant = streamer.search(Operation::triad);
  const FmaKernel kernel = fma_kernels(64).back();
  Curve& clock = lab.record(
      {.id = "sustained.cpu.clock", .label = "Clock under load", .x_unit = unit::seconds, .unit = unit::hertz});
  const double started = now_seconds();
  const auto compute = [&](double seconds) {
    const double rate = streamer.team().rate(seconds, [&](std::size_t) { return kernel.verified_flop(); });
    clock.points.push_back({now_seconds() - started, {.value = clock_now()}});
    return rate;
  };
  Fields conditions = ram.conditions();
  conditions["threads"] = cores.size();
  streamer.warm_up(variant);
  sustain(lab, {flops, compute}, {triad, [&](double seconds) { return streamer.rate(variant, seconds); }},
          conditions);
  streamer.verify(variant);
}

/// Half of what is available. A short burn-in takes less, so that it has time to read all of it many times.
Bytes burn_memory(const Lab& lab, const Cpus& cpus) {
  const double in_time = 20e6 * sustain_seconds(lab) * static_cast<double>(cpus.size());
  const Bytes wanted = std::max({static_cast<Bytes>(in_time), 4 * last_cache_total(cpus), 256 * MiB});
  // The Lab's budget is a quarter of what is available, unless --max-memory is less.
  const bool is_capped = lab.options.max_memory && *lab.options.max_memory < 2 * lab.memory_budget + 64 * MiB;
  return std::min(wanted, is_capped ? lab.memory_budget : 2 * lab.memory_budget);
}

void report_burn(const HostBurn& burn, const Cpus& cpus, LiveReading whole) {
  for (std::size_t i = 0; i < cpus.size(); ++i) {
    const HostBurn::Tally& tally = burn.tallies()[i];
    whole.values["answers"] += static_cast<double>(tally.answers);
    whole.values["reads"] += static_cast<double>(tally.memory->blocks_read());
    whole.values["memory_size"] += static_cast<double>(tally.memory->bytes_covered());
    LiveReading own{Place::cpu(cpus[i].id)};
    if (tally.wrong_answers > 0) own.values["wrong_answers"] = static_cast<double>(tally.wrong_answers);
    if (tally.wrong_reads > 0) own.values["wrong_reads"] = static_cast<double>(tally.wrong_reads);
    if (!own.values.empty()) own.print();
  }
  whole.print();
}

void burn_cpus(Lab& lab, const std::string& /*role*/) {
  const Cpus cpus = lab.topology.busy_threads();
  HostBurn burn(cpus, burn_memory(lab, cpus), fma_kernels(64).back());
  LiveReading reading{host};
  // At first page faults set the pace, so the memory gets the time that arithmetic leaves, and has no rate.
  const auto compute = [&](double seconds) {
    reading.values["flops"] = burn.compute(burn.is_full() ? seconds : seconds / 3);
    reading.values["clock"] = median({clock_now(), clock_now(), clock_now()});
  };
  const auto stream = [&](double seconds) {
    const bool is_full = burn.is_full();
    const double bandwidth = burn.stream(seconds);
    if (is_full) reading.values["bandwidth"] = bandwidth;
    reading.set_known("cpu_share", burn.cpu_share());
    report_burn(burn, cpus, reading);
  };
  hold_load(lab, burn_round_seconds(sustain_seconds(lab)), {{0.6, compute}, {0.4, stream}},
            [&] { return burn.has_read_back(); });
}

Plan plan(const Lab& lab) {
  return {.seconds = sustain_seconds(lab) + 1,
          .memory = 3 * stream_working_set(lab, lab.topology.busy_cores(), 3).size};
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "sustain-cpu",
          .topic = sustain_topic,
          .summary = "FP64 rate and RAM bandwidth of all cores against time, under unbroken load",
          .method =
              "All cores take turns at the kernels of cpu-flops and of the triad, without a pause. The figures "
              "are the medians of the last quarter, and both kernels' output is verified.",
          .plan = plan,
          .experiments = {{"load", measure, {flops, triad}}},
          .helper = burn_cpus};
}

}  // namespace hwlimits
