// Every curve's description: the chart that shows it, and the figures that lie on it. A chart joins the curves of
// several benchmarks, and must draw those that this build lacks, so the descriptions stand here together. A curve
// that is not listed gets a plain chart of its own.
#pragma once

#include <array>
#include <string_view>

#include "result/listed_id.hpp"

namespace hwlimits {

enum class AxisScale {
  linear,
  /// Logarithmic, with ticks at powers of two.
  binary,
  decimal,
  /// The values have nothing between them, so each gets a bar.
  bars
};

/// A knee is the first of its curve's figures.
enum class ChartMarks { none, cache_sizes, mpi_steps, knee };

struct ChartSpec {
  const char* title;
  const char* caption;
  const char* x_name;
  const char* y_name;
  AxisScale x = AxisScale::binary;
  AxisScale y = AxisScale::linear;
  ChartMarks marks = ChartMarks::none;
  /// The metric whose limit is drawn as a level line.
  const char* limit_of = "";
  /// A curve of another chart that is drawn here too, and its name here.
  const char* beside = "";
  const char* beside_name = "";
};

/// The metrics that are points of a curve, and the condition that gives their x. By default that is the metric with
/// the curve's own id, at its working set or its size.
struct FiguresOnCurve {
  std::array<const char*, 4> ids{};
  const char* x = nullptr;
};

struct CurveSpec {
  std::string_view id;
  /// Null for a curve that is drawn as a part of something else.
  const ChartSpec* chart = nullptr;
  /// Its name in the legend, where the chart has several curves.
  const char* name = "";
  FiguresOnCurve figures{};
  /// The title under which a comparison overlays the machines' curves, where it does.
  const char* compared_as = nullptr;
};

// clang-format off
namespace chart {
using enum AxisScale;
using enum ChartMarks;
inline constexpr ChartSpec
  latency{"Latency by working set",
          "Each plateau is a cache, and upright lines mark the measured sizes. A virtual machine gets only what its "
          "neighbours leave of the L3. The gap between the two fully random curves is the cost of TLB misses.",
          "Working set", "Time per load", binary, decimal, cache_sizes},
  stores{"Stores by working set",
         "Scattered stores overlap in the core's store buffer, and a fence or an atomic operation waits for that to "
         "empty. A store that misses must first read its whole line (write-allocate), and later write it back. So "
         "write whole lines in order, and use streaming stores for large output.",
         "Working set", "Time per access", binary, decimal, cache_sizes, "", "memory.latency", "Load, for comparison"},
  reads{"Read bandwidth by working set", "One core.", "Working set", "Bandwidth", binary, linear, cache_sizes},
  scaling{"RAM bandwidth by threads", "Where the curve flattens, memory is saturated.", "Threads", "Bandwidth", linear},
  loaded{"RAM latency under load",
         "One core chases pointers while the others stream. Only useful bytes count, though each store also reads its line.",
         "Other cores' bandwidth", "Time per load", linear},
  misses{"Memory-level parallelism", "How many misses one core overlaps.", "Independent chains", "Misses in flight", linear},
  tlb{"TLB cost", "One line on each base page, less the same lines packed together.",
      "Pages touched", "Added time per load"},
  faults{"Reallocating against reusing", "Each thread fills 32 MiB frames.", "Threads", "Fill rate", linear},
  core_widths{"Peak rate by vector width, one core", "The narrowest is scalar code.", "Vector width (bits)", "Rate"},
  widths{"Peak rate by vector width, all cores", "The narrowest is scalar code.", "Vector width (bits)", "Rate"},
  busy_clock{"Clock by busy cores", "The mean over the busy cores, under a light load.", "Busy cores", "Clock", linear},
  atomics{"Atomics by cores", "All add to one counter, the nearest cores first.", "Cores", "Time per addition", binary, decimal},
  disk_blocks{"Disk reads by size", "One random read at a time. From the knee on, a read gets 90% of the top.",
              "Read size", "Bandwidth", binary, linear, knee},
  disk_depths{"Disk reads by queue depth", "Random reads of 4 KiB, from one thread. The knee gets 90% of the top.",
              "Reads in flight", "Reads", binary, linear, knee},
  mpi_time{"MPI time by message size", "Half a round trip. Upright lines mark the steps, with their causes.",
           "Message size", "Time one way", binary, decimal, mpi_steps},
  mpi_tail{"MPI percentiles", "Single trips, at the sizes where there were enough of them.",
           "Message size", "Time one way", binary, decimal, none, "", "mpi.latency", "Median"},
  mpi_rate{"MPI bandwidth by message size", "Windows of nonblocking sends.", "Message size", "Bandwidth"},
  allreduce{"Allreduce by size", "The slowest rank's time.", "Size", "Time", binary, decimal},
  collectives{"GPU collectives by size", "Bus bandwidth, over the GPUs of one machine.", "Array size", "Bus bandwidth"},
  node_collectives{"GPU collectives across nodes", "Bus bandwidth, over the GPUs of all nodes.",
                   "Array size", "Bus bandwidth"},
  mpi_gpu_time{"MPI time between GPUs", "Half a round trip, from one card's memory to another's.",
               "Message size", "Time one way", binary, decimal},
  mpi_gpu_rate{"MPI bandwidth between GPUs", "Windows of nonblocking sends, from one card's memory to another's.",
               "Message size", "Bandwidth"},
  shared_disk{"Shared file system by nodes",
              "Each node reads what another wrote. Where the curves flatten, the servers or their network are saturated.",
              "Nodes at once", "Bandwidth", binary, linear, knee},
  copies{"Copies by size", "One copy at a time, from the call until the data has arrived.",
         "Copy size", "Bandwidth", binary, linear, none, "gpu.h2d.pinned"},
  jobs{"Whole jobs", "Copy in, one kernel and copy out, with 1 or 1,024 FLOP for each byte in.",
       "Bytes each way", "Time", binary, decimal},
  gpu_latency{"Latency by working set", "One thread follows a random chain. Each plateau is a cache.",
              "Working set", "Time per load", binary, decimal, cache_sizes},
  job_bytes{"Bandwidth by job size", "A queue of copy kernels, on data that is in no cache. Each launch has a fixed cost.",
            "Bytes that one kernel reads and writes", "Bandwidth", binary, linear, knee},
  job_threads{"Arithmetic by threads", "One long kernel, with eight independent chains in each thread.",
              "Threads", "FP32 rate", binary, linear, knee},
  gpu_atomics{"Atomics by addresses", "All threads add, and those that share an address take turns.",
              "Addresses", "Additions", binary, decimal},
  occupancy{"Bandwidth by occupancy", "More loads in flight make up for fewer threads.",
            "Threads per unit", "Bandwidth", linear, linear, none, "gpu.bandwidth.read"},
  stride{"The cost of stride", "Only the bytes asked for count.",
         "Stride (4-byte words)", "Useful bandwidth", binary, decimal},
  offset{"The cost of misalignment", "Consecutive 4-byte words that start off a boundary.", "Offset", "Bandwidth", linear},
  words{"The cost of small words", "Eight loads in flight on each thread.", "Bytes in one load", "Bandwidth"},
  banks{"Bank conflicts", "Stride 0 is a broadcast; odd strides use every bank.",
        "Stride (4-byte words)", "Shared-memory bandwidth", bars},
  divergence{"Divergence", "The time doubles while a warp holds both branches; the step is the warp's size.",
             "Neighbouring threads that branch alike", "Slowdown (times)"},
  streams{"Kernels at once", "One single-thread kernel on each stream.", "Streams", "Kernels running"},
  graphs{"Graph replay", "Empty kernels in a chain.", "Kernels in the graph", "Time per kernel", decimal},
  cpu_work{"CPU arithmetic over time", "It should stay level. A fall from the start is throttling, or a neighbour.",
           "Time at full load", "FP64 rate", linear},
  ram_traffic{"RAM traffic over time", "It should stay level. A burn-in checks every word, so it stays below the peak.",
              "Time at full load", "Bandwidth", linear},
  gpu_work{"GPU arithmetic over time", "Like cards should stay level, and close together.",
           "Time at full load", "Rate", linear},
  gpu_traffic{"GPU memory traffic over time",
              "It should stay level. A burn-in checks every word, so it stays below the peak.",
              "Time at full load", "Bandwidth", linear},
  clocks{"Clocks", "A clock that falls as the heat rises is throttled.", "Time at full load", "Clock", linear},
  temperatures{"Temperatures", "Each should level off.", "Time at full load", "Temperature (°C)", linear},
  power{"Power", "Staying at the power limit is normal.", "Time at full load", "Power (W)", linear};
}  // namespace chart

/// Charts are drawn in the order of their first curves.
struct CurveTable {
  static constexpr CurveSpec rows[] = {
    {"memory.latency", &chart::latency, "Random, huge pages requested",
     {{"l1.latency", "l2.latency", "l3.latency", "ram.latency"}}, "Memory latency by working set"},
    {"memory.latency.base_pages", &chart::latency, "Random, base pages"},
    {"memory.latency.page_groups", &chart::latency, "Random within 32 base pages"},
    {"memory.store.scattered", &chart::stores, "Scattered store",
     {{"l1.store.scattered", "l2.store.scattered", "l3.store.scattered", "ram.store.scattered"}}},
    {"memory.store.fenced", &chart::stores, "Fenced store",
     {{"l1.store.fenced", "l2.store.fenced", "l3.store.fenced", "ram.store.fenced"}}},
    {"memory.bandwidth", &chart::reads, "",
     {{"l1.core_bandwidth.read", "l2.core_bandwidth.read", "l3.core_bandwidth.read"}},
     "Read bandwidth by working set, one core"},
    {"ram.scaling.read", &chart::scaling, "Read", {{"ram.core_bandwidth.read", "ram.bandwidth.read"}, "threads"}},
    {"ram.scaling.triad", &chart::scaling, "Triad", {{"ram.core_bandwidth.triad", "ram.bandwidth.triad"}, "threads"},
     "RAM triad by threads"},
    {"ram.loaded_latency", &chart::loaded, "Reads", {{}, "bandwidth"}},
    {"ram.triad_latency", &chart::loaded, "Triad: two reads for each write"},
    {"ram.mixed_latency", &chart::loaded, "Copies: one read for each write", {{}, "bandwidth"}},
    {"ram.parallelism", &chart::misses, "", {{}, "chains"}},
    {"tlb.cost", &chart::tlb, "", {{"tlb.miss.latency"}, "pages"}},
    {"fault.scaling.reused", &chart::faults, "Reused"},
    {"fault.scaling.fresh", &chart::faults, "New each time"},
    {"fault.scaling.fresh_huge", &chart::faults, "New, huge pages"},
    {"cpu.core_flops.fp64", &chart::core_widths, "FP64", {{"cpu.core_flops.fp64", "cpu.core_flops.scalar"}, "vector_bits"}},
    {"cpu.core_flops.fp32", &chart::core_widths, "FP32", {{}, "vector_bits"}},
    {"cpu.flops.fp64", &chart::widths, "FP64", {{}, "vector_bits"}},
    {"cpu.flops.fp32", &chart::widths, "FP32", {{}, "vector_bits"}},
    {"cpu.clock_scaling", &chart::busy_clock, "", {{"cpu.all_core_clock"}, "threads"}},
    {"cpu.atomic", &chart::atomics, "", {{"cpu.atomic.alone", "cpu.atomic.contended"}, "threads"}},
    {"disk.bandwidth.by_block", &chart::disk_blocks, "", {{"disk.knee.block"}}, "Disk reads by size"},
    {"disk.iops.by_depth", &chart::disk_depths, "", {{"disk.knee.depth"}}, "Disk reads by queue depth"},

    {"mpi.latency", &chart::mpi_time, "Reused buffers", {}, "MPI time by message size"},
    {"mpi.latency_allocating", &chart::mpi_time, "One malloc a message"},
    {"mpi.latency_echo", &chart::mpi_time, "Data just written"},
    {"mpi.latency_p99", &chart::mpi_tail, "99th percentile"},
    {"mpi.latency_p90", &chart::mpi_tail, "90th percentile"},
    {"mpi.bandwidth", &chart::mpi_rate, "One way", {}, "MPI bandwidth by message size"},
    {"mpi.duplex", &chart::mpi_rate, "Both ways, summed"},
    {"mpi.allreduce", &chart::allreduce, "", {{"mpi.allreduce.latency"}}},
    {"mpi.step."},
    {"gpu.allreduce", &chart::collectives, "All-reduce"},
    {"gpu.allgather", &chart::collectives, "All-gather"},
    {"gpu.alltoall", &chart::collectives, "All-to-all"},
    {"mpi.gpu.allreduce", &chart::node_collectives, "All-reduce"},
    {"mpi.gpu.allgather", &chart::node_collectives, "All-gather"},
    {"mpi.gpu.alltoall", &chart::node_collectives, "All-to-all"},
    {"mpi.gpu.ping_pong", &chart::mpi_gpu_time, "", {{"mpi.gpu.latency"}}},
    {"mpi.gpu.stream", &chart::mpi_gpu_rate, "", {{"mpi.gpu.bandwidth"}}},
    {"shared_disk.write", &chart::shared_disk, "Write, a file each", {{"shared_disk.knee"}}},
    {"shared_disk.read", &chart::shared_disk, "Read, a file each"},
    {"shared_disk.one_file.write", &chart::shared_disk, "Write, one file"},
    {"shared_disk.one_file.read", &chart::shared_disk, "Read, one file"},

    {"gpu.h2d.pinned", &chart::copies, "To device, pinned", {}, "Copies to the GPU, pinned"},
    {"gpu.d2h.pinned", &chart::copies, "To host, pinned", {}, "Copies from the GPU, pinned"},
    {"gpu.h2d.pageable", &chart::copies, "To device, pageable", {}, "Copies to the GPU, pageable"},
    {"gpu.d2h.pageable", &chart::copies, "To host, pageable"},
    {"gpu.round_trip.streaming.pinned", &chart::jobs, "Streaming, pinned"},
    {"gpu.round_trip.streaming.pageable", &chart::jobs, "Streaming, pageable"},
    {"gpu.round_trip.compute.pinned", &chart::jobs, "Compute, pinned"},
    {"gpu.round_trip.compute.pageable", &chart::jobs, "Compute, pageable"},
    {"gpu.latency", &chart::gpu_latency, "", {{"gpu.latency.l1", "gpu.latency.l2", "gpu.latency.dram"}},
     "GPU latency by working set"},
    {"gpu.fill.bandwidth", &chart::job_bytes, "", {{"gpu.fill.bytes"}}, "GPU bandwidth by job size"},
    {"gpu.fill.flops", &chart::job_threads, "", {{"gpu.fill.threads"}}, "GPU arithmetic by threads"},
    {"gpu.atomics", &chart::gpu_atomics, "", {{"gpu.atomic.contended", "gpu.atomic.spread"}, "counters"}},
    {"gpu.occupancy.1", &chart::occupancy, "1 load in flight"},
    {"gpu.occupancy.4", &chart::occupancy, "4 loads in flight"},
    {"gpu.stride", &chart::stride},
    {"gpu.offset", &chart::offset},
    {"gpu.word_size", &chart::words},
    {"gpu.bank_conflicts", &chart::banks},
    {"gpu.divergence", &chart::divergence},
    {"gpu.concurrency", &chart::streams, "", {{}, "streams"}},
    {"gpu.graph", &chart::graphs, "", {{"gpu.launch.graph"}, "kernels"}},
    {"gpu.intensity"},

    {"sustained.cpu.flops", &chart::cpu_work},
    {"sustained.ram.bandwidth", &chart::ram_traffic},
    {"sustained.gpu.flops", &chart::gpu_work},
    {"sustained.gpu.bandwidth", &chart::gpu_traffic},
    {"sustained.cpu.clock", &chart::clocks},
    {"burn.cpu.flops", &chart::cpu_work},
    {"burn.ram.bandwidth", &chart::ram_traffic},
    {"burn.gpu.flops", &chart::gpu_work},
    {"burn.gpu.bandwidth", &chart::gpu_traffic},
    {"burn.cpu.clock", &chart::clocks},
    {"burn.gpu.clock", &chart::clocks},
    {"burn.cpu.temperature", &chart::temperatures},
    {"burn.gpu.temperature", &chart::temperatures},
    {"burn.cpu.power", &chart::power},
    {"burn.gpu.power", &chart::power},
  };
};
// clang-format on

using CurveId = ListedId<CurveTable>;

}  // namespace hwlimits
