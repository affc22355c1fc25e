// Every finding, with a result that raises it and a near miss that does not.
#include <gtest/gtest.h>

#include <functional>

#include "judge/rules/rules.hpp"
#include "support/pcie_link.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

const Place card = Place::gpu("cuda", 0);

/// A result under construction.
struct Made {
  Result result;

  Made& fact(FactId id, Value value, const Place& on = host) {
    result.set({id, on, std::move(value)});
    return *this;
  }
  Made& figure(const char* id, double value, const char* base_unit, Fields conditions = {},
               const Place& on = host) {
    result.metrics.push_back({.id = id,
                              .on = on,
                              .figure = {value, value, value},
                              .unit = base_unit,
                              .conditions = std::move(conditions)});
    return *this;
  }
  Made& limit(double value) {
    result.metrics.back().limit = value;
    return *this;
  }
  Made& curve(CurveId id, const std::vector<std::pair<double, double>>& points, Fields conditions = {}) {
    result.curves.push_back({.id = id, .on = host, .conditions = std::move(conditions)});
    for (const auto& [x, value] : points) result.curves.back().points.push_back({x, {.value = value}});
    return *this;
  }
  Made& card_fact(FactId id, Value value) {
    return fact("gpu.name", "A card", card).fact(id, std::move(value), card);
  }
  Made& link(Link now, Link best) {
    card_fact("pcie.generation", now.generation).card_fact("pcie.width", now.width);
    return card_fact("pcie.card_generation", best.generation).card_fact("pcie.card_width", best.width);
  }
  Made& card_figure(const char* id, double value, const char* base_unit, Fields conditions = {}) {
    return fact("gpu.name", "A card", card).figure(id, value, base_unit, std::move(conditions), card);
  }
};

struct Case {
  std::string id;
  /// A part of the message, with the figures in it.
  std::string says;
  /// With `hit` a result that raises it, and without one that only just does not.
  std::function<void(Made& made, bool hit)> make;
};

Fields flag_if(bool holds, const char* key) { return holds ? Fields{{key, true}} : Fields{}; }

std::vector<Case> cases_of_trust() {
  return {{"metric.above_limit", "104 B/s, above its theoretical limit of 100 B/s",
           [](Made& made, bool hit) { made.figure("a", hit ? 104 : 102, unit::bandwidth).limit(100); }},
          {"machine.noisy", "took 11% of the CPUs' time",
           [](Made& made, bool hit) {
             made.result.benchmarks = {{.id = "a", .on = host, .seconds = 10, .other_load = hit ? 0.11 : 0.09}};
           }},
          {"machine.noisy", "held the run back for 11%",
           [](Made& made, bool hit) {
             made.result.benchmarks = {
                 {.id = "a", .on = host, .seconds = 10, .other_load = 0, .throttled = hit ? 0.11 : 0.09}};
           }},
          {"run.concurrent", "Another hwlimits",
           [](Made& made, bool hit) { made.fact(hit ? FactId("run.concurrent") : FactId("run.effort"), "yes"); }},
          {"metric.disturbed", "No moment was calm for a and 1 other figure",
           [](Made& made, bool hit) {
             made.figure("a", 1, unit::seconds, flag_if(hit, "disturbed"))
                 .figure("b", 1, unit::seconds, flag_if(hit, "disturbed"));
           }},
          {"metric.short_working_set", "may flatter ram.latency.",
           [](Made& made, bool hit) {
             made.figure("ram.latency", 1e-7, unit::seconds, {{hit ? "short_working_set" : "working_set", true}});
           }},
          {"cpu.clock.falling", "from 3.00 GHz to 2.65 GHz",
           [](Made& made, bool hit) {
             made.figure("cpu.clock", 2.9e9, unit::hertz, {{"passes", 3}});
             made.result.metrics[0].figure.samples = {3e9, 2.9e9, hit ? 2.65e9 : 2.75e9};
           }},
          {"load.throttled", "Under 60.0 s of unbroken load, a fell from 100 B/s to 89.0 B/s",
           [](Made& made, bool hit) {
             made.figure("a", hit ? 89 : 91, unit::bandwidth, {{"at_start", 100.0}, {"seconds", 60.0}});
           }}};
}

std::vector<Case> cases_of_the_host() {
  return {
      {"cpu.quota", "only 3.5 CPUs' worth",
       [](Made& made, bool hit) { made.fact("cpu.threads", 4).fact("cpu.quota", hit ? 3.5 : 4); }},
      {"cpu.emulated", "Arm processor",
       [](Made& made, bool hit) { made.fact(hit ? FactId("cpu.emulated") : FactId("run.effort"), true); }},
      {"machine.on_battery", "Plug it in", [](Made& made, bool hit) { made.fact("machine.on_battery", hit); }},
      {"os.power_saving", "power saver",
       [](Made& made, bool hit) { made.fact("os.power_plan", hit ? "power saver" : "custom"); }},
      {"os.power_saving", "best efficiency",
       [](Made& made, bool hit) {
         made.fact("os.power_plan", "balanced").fact("os.power_mode", hit ? "best efficiency" : "balanced");
       }},
      {"ram.one_module", "Only one memory module",
       [](Made& made, bool hit) { made.fact("ram.modules", 1).fact("ram.slots", hit ? 2 : 1); }},
      {"cpu.governor", "powersave",
       [](Made& made, bool hit) {
         made.fact("cpu.governor", "powersave")
             .fact("cpu.frequency_driver", hit ? "acpi-cpufreq" : "amd-pstate-epp");
       }},
      {"cpu.scaling", "10 cores compute only 6.9 times as fast as one. The clock",
       [](Made& made, bool hit) {
         made.figure("cpu.core_flops.fp64", 10, unit::flops)
             .figure("cpu.flops.fp64", hit ? 69 : 71, unit::flops, {{"cores", 10}});
       }},
      {"cpu.scaling", "virtual CPUs",
       [](Made& made, bool hit) {
         made.fact("machine.virtual", true)
             .figure("cpu.core_flops.fp64", 10, unit::flops)
             .figure("cpu.flops.fp64", 50, unit::flops, {{"cores", 10}});
         // A hybrid CPU's slow cores explain it.
         if (!hit) made.figure("cpu.clock", 2e9, unit::hertz, {}, Place("cpukind:0"));
       }},
      {"slurm.partial_allocation", "had only 2 of 4 CPUs",
       [](Made& made, bool hit) { made.fact("slurm.partial", hit ? "2 of 4 CPUs" : ""); }},
      {"cache.smaller_than_reported", "L2 behaves like 590 KiB, not the reported 1000 KiB",
       [](Made& made, bool hit) {
         made.fact("l2.reported_size", 1000 * KiB).figure("l2.size", (hit ? 590.0 : 610.0) * KiB, unit::bytes);
       }},
      {"ram.saturation", "One core takes 80% of RAM bandwidth. Memory-bound code won't scale far past 1 thread",
       [](Made& made, bool hit) {
         made.curve("ram.scaling.triad", {{1, 8}, {2, 10}});
         if (!hit) made.result.curves[0].points.pop_back();
       }},
      {"os.jitter", "take 6% of the time of CPU 3, against 1% on a typical core",
       [](Made& made, bool hit) {
         made.figure("os.jitter.share", 0.06, unit::number, {{"cpu", 3}, {"typical_core", 0.01}});
         // Its interval does not bear the figure out.
         if (!hit) made.result.metrics[0].figure.low = 0.04;
       }},
      {"memory.no_huge_pages", "pages of 64 KiB, so it includes some TLB misses. No setting",
       [](Made& made, bool hit) {
         made.fact("os.page_size", 64 * KiB)
             .fact("os.huge_pages", "madvise")
             .figure("ram.latency", 1e-7, unit::seconds, {{"page_size", hit ? 64 * KiB : 512 * MiB}});
       }},
      {"memory.no_huge_pages", "They are enabled",
       [](Made& made, bool hit) {
         made.fact("os.page_size", 4096)
             .fact("os.huge_pages", "always")
             .figure("ram.latency", 1e-7, unit::seconds, {{"page_size", hit ? 4096 : 2 * MiB}});
       }},
      {"memory.no_huge_pages", "Set transparent_hugepage to madvise",
       [](Made& made, bool hit) {
         made.fact("os.page_size", 4096)
             .figure("ram.latency", 1e-7, unit::seconds, {{"page_size", hit ? 4096 : 2 * MiB}});
       }},
      {"memory.tlb_cost", "135 ns on ordinary pages and 100 ns on huge",
       [](Made& made, bool hit) {
         made.fact("os.page_size", 4096).figure("ram.latency", 1e-7, unit::seconds, {{"page_size", 2 * MiB}});
         made.curve("memory.latency", {{1e6, 5e-9}, {1e9, 100e-9}})
             .curve("memory.latency.base_pages", {{1e9, hit ? 135e-9 : 125e-9}});
       }},
      {"ram.loaded_latency", "from 100 ns to 185 ns",
       [](Made& made, bool hit) {
         made.figure("ram.loaded_latency", hit ? 185e-9 : 175e-9, unit::seconds, {{"idle", 100e-9}});
       }},
      {"fault.reallocation", "2.1 times slower than refilling one, on 4 threads",
       [](Made& made, bool hit) {
         made.curve("fault.scaling.fresh", {{1, 1}, {4, 10}})
             .curve("fault.scaling.reused", {{1, 9}, {4, hit ? 21 : 19}});
       }},
      {"numa.remote", "takes 135 ns against 100 ns",
       [](Made& made, bool hit) {
         made.figure("numa.latency", 100e-9, unit::seconds, {}, Place("numa:0>numa:0"))
             .figure("numa.latency", hit ? 135e-9 : 125e-9, unit::seconds, {}, Place("numa:0>numa:1"))
             // A node whose own memory is slow is not far away.
             .figure("numa.latency", 200e-9, unit::seconds, {}, Place("numa:1>numa:1"));
       }},
      {"disk.not_a_device", "is on zfs, whose cache",
       [](Made& made, bool hit) { made.fact("disk.file_system", "zfs").fact("disk.backing", hit ? "cache" : ""); }},
      {"disk.on_network", "is on nfs, so the disk figures are those of a file server",
       [](Made& made, bool hit) {
         made.fact("disk.file_system", "nfs").fact("disk.backing", hit ? "network" : "");
       }},
      {"disk.not_a_device", "is on tmpfs",
       [](Made& made, bool hit) {
         made.fact("disk.file_system", "tmpfs").fact("disk.backing", hit ? "memory" : "device");
       }},
      {"disk.cached_below", "7.00 µs, sooner than most flash can, so the controller's",
       [](Made& made, bool hit) { made.figure("disk.latency.read", hit ? 7e-6 : 9e-6, unit::seconds); }},
      {"disk.cached_below", "45.0 µs, sooner than most flash can, so the hypervisor's",
       [](Made& made, bool hit) {
         made.fact("machine.virtual", true).figure("disk.latency.read", hit ? 45e-6 : 55e-6, unit::seconds);
       }},
      {"disk.slow_tail", "1.10 ms against a typical 100 µs", [](Made& made, bool hit) {
         made.figure("disk.latency.read", 100e-6, unit::seconds)
             .figure("disk.latency.read_p99", hit ? 1.1e-3 : 0.9e-3, unit::seconds);
       }}};
}

std::vector<Case> cases_of_gpus() {
  return {
      {"gpu.unreachable", "no back end can use",
       [](Made& made, bool hit) { made.fact("machine.graphics_cards", 1).fact("gpu.count", hit ? 0 : 1); }},
      {"gpu.is_cpu", "is a CPU",
       [](Made& made, bool hit) { made.card_fact("gpu.kind", hit ? "cpu" : "integrated"); }},
      {"pcie.link.narrow", "gets 8 of its 16 PCIe lanes. Reseat the card",
       [](Made& made, bool hit) {
         made.link({4, 8}, {4, hit ? 16 : 8}).card_fact("pcie.slot_generation", 4).card_fact("pcie.slot_width", 16);
       }},
      {"pcie.link.slow", "supports PCIe Gen4 but runs at Gen3 under load. Set the link speed",
       [](Made& made, bool hit) {
         made.link({3, 16}, {hit ? 4 : 3, 16});
       }},
      {"pcie.link.underused", "reach 54% of PCIe Gen3 x16",
       [](Made& made, bool hit) {
         made.link({3, 16}, {3, 16})
             .card_figure("gpu.h2d.pinned", (hit ? 0.54 : 0.56) * Link{3, 16}.encoded_rate(), unit::bandwidth);
       }},
      {"pcie.link.tunnel", "Thunderbolt or USB4",
       [](Made& made, bool hit) { made.card_fact("pcie.tunnel", hit ? "yes" : "no"); }},
      {"gpu.gemm.gap", "or 70% of the matrix roof",
       [](Made& made, bool hit) {
         made.card_figure("gpu.flops.matrix.bf16", 100, unit::flops, flag_if(!hit, "lower_bound"))
             .card_figure("gpu.gemm.bf16", 70, unit::flops);
       }},
      {"pcie.link.shared", "cuda:0 falls to as little as 37.0 B/s, from 50.0 B/s alone. The limit is the host's",
       [](Made& made, bool hit) {
         made.card_figure("gpu.h2d.contended", 49, unit::bandwidth, {{"alone", 50}})
             .card_figure("gpu.d2h.contended", hit ? 37 : 38, unit::bandwidth, {{"alone", 50}});
       }},
      {"gpu.far_node", "no CPU on the card's NUMA node, 1,",
       [](Made& made, bool hit) {
         made.card_fact("gpu.numa_node", 1)
             .card_figure("gpu.h2d.pinned", 1, unit::bandwidth, flag_if(hit, "far_thread"));
       }},
      {"gpu.ecc_cost", "66% of the memory's limit with ECC on",
       [](Made& made, bool hit) {
         made.card_fact("gpu.ecc", true)
             .card_fact("gpu.memory_bus_width", hit ? 384 : 1024)
             .card_figure("gpu.bandwidth.triad", 191e9, unit::bandwidth)
             .limit(288e9);
       }},
      {"gpu.l2.merged_reads", "116 B/s where blocks read the same lines, and 100 B/s",
       [](Made& made, bool hit) {
         made.card_figure("gpu.bandwidth.l2", hit ? 116 : 114, unit::bandwidth)
             .card_figure("gpu.bandwidth.l2_disjoint", 100, unit::bandwidth);
       }},
      {"gpu.partition", "one partition of a card (CPX)",
       [](Made& made, bool hit) { made.card_fact("gpu.partition", hit ? "CPX" : ""); }},
      {"gpu.link_bound",
       "3 times faster than the host can feed it, so the link is the bottleneck for FP32 work under 500 FLOP",
       [](Made& made, bool hit) {
         made.card_figure("gpu.h2d.pinned", 10, unit::bandwidth)
             .card_figure("gpu.flops.fp32", 5000, unit::flops)
             .card_figure("gpu.bandwidth.read", hit ? 31 : 29, unit::bandwidth);
       }},
      {"gpu.pageable", "1.6 times slower",
       [](Made& made, bool hit) {
         made.card_figure("gpu.h2d.pageable", 10, unit::bandwidth)
             .card_figure("gpu.h2d.pinned", hit ? 16 : 14, unit::bandwidth);
       }},
      {"gpu.no_overlap", "take turns",
       [](Made& made, bool hit) { made.card_figure("gpu.overlap", hit ? 0.45 : 0.55, unit::number); }},
      {"gpu.time_sliced", "1.6 times slower",
       [](Made& made, bool hit) { made.card_figure("gpu.sharing.slowdown", hit ? 1.6 : 1.4, unit::number); }},
      {"gpu.warp.disagreement", "the driver says 64, the lane probe says 64, timing says 32",
       [](Made& made, bool hit) {
         made.card_fact("gpu.warp.reported", 64)
             .card_figure("gpu.warp.probe", 64, unit::number)
             .card_figure("gpu.warp.timing", hit ? 32 : 64, unit::number);
       }},
      {"gpu.clock_drop", "from 2.00 GHz to 1.78 GHz",
       [](Made& made, bool hit) {
         made.card_figure("gpu.flops.fp32", 1, unit::flops, {{"clock", 2e9}})
             .card_figure("gpu.flops.matrix.fp16", 1, unit::flops, {{"clock", hit ? 1.78e9 : 1.82e9}});
       }},
      {"gpu.fallback", "through OpenCL (an old driver)",
       [](Made& made, bool hit) { made.card_fact("gpu.fallback_reason", hit ? "an old driver" : ""); }},
      {"gpu.batched_launches", "in batches",
       [](Made& made, bool hit) {
         made.fact("os.name", hit ? "Windows 11" : "Ubuntu 24.04").card_fact("gpu.watchdog", true);
         made.card_figure("gpu.launch.sync", 2e-5, unit::seconds);
       }},
      {"gpu.mig", "MIG slice", [](Made& made, bool hit) { made.card_fact("gpu.mig", hit); }},
      {"gpu.matrix.lower_bound", "uses mma.sync", [](Made& made, bool hit) {
         made.card_figure("gpu.flops.matrix.fp16", 1, unit::flops, flag_if(hit, "lower_bound"));
         made.result.metrics[0].conditions["instruction"] = "mma.sync";
       }}};
}

std::vector<Case> cases_of_mpi() {
  return {{"mpi.step", "Between 4 KiB and 8 KiB a message takes 1.3 times",
           [](Made& made, bool hit) {
             const double after = hit ? 1.3e-6 : 1.2e-6;
             made.curve("mpi.latency", {{2048, 1e-6}, {4096, 1e-6}, {8192, after}, {16384, after}},
                        {{"imported_from", "OSU"}});
           }},
          {"mpi.step", "Between 16 MiB and 32 MiB a message goes from 2.00 ms to 36.0 ms, but two searches",
           [](Made& made, bool hit) {
             made.curve(hit ? CurveId("mpi.step.").member("1") : CurveId("mpi.duplex"),
                        {{16 * MiB, 2e-3}, {32 * MiB, 36e-3}},
                        {{"unconfirmed", true}, {"size", 32 * MiB}, {"ratio", 9}});
           }},
          {"mpi.library_errors", "Read -1, expected 8, errno = 1",
           [](Made& made, bool hit) {
             if (hit) made.fact("mpi.library_errors", "Read -1, expected 8, errno = 1");
           }},
          {"mpi.tcp", "travel by TCP over eth0", [](Made& made, bool hit) {
             made.figure("mpi.latency", 2e-5, unit::seconds,
                         {{"placement", hit ? "cross-node" : "same-node"}, {"transport", "TCP over eth0"}});
           }}};
}

TEST(Findings, EachIsRaisedByItsCaseAndNotByANearMiss) {
  for (const auto& cases : {cases_of_trust(), cases_of_the_host(), cases_of_gpus(), cases_of_mpi()}) {
    for (const auto& one : cases) {
      const auto message = [&](bool hit) {
        Made made;
        one.make(made, hit);
        std::string all;
        for (const auto& finding : findings_for(made.result)) all += finding.id == one.id ? finding.message : "";
        return all;
      };
      EXPECT_NE(message(true).find(one.says), std::string::npos) << one.id << " says: " << message(true);
      EXPECT_EQ(message(false), "") << one.id;
      // Two lines of the screen, less the indent and the place.
      EXPECT_LE(message(true).size(), 190) << message(true);
    }
  }
}

TEST(Findings, NoiseCannotTurnTheAdviceOnSaturationIntoItsOpposite) {
  const auto advice = [](double both_cores, double low, double high) {
    Made made;
    made.curve("ram.scaling.triad", {{1, 10}, {2, both_cores}});
    made.result.curves[0].points[1].figure = {both_cores, low, high};
    const Fields seen = findings_for(made.result).at(0).evidence;
    return std::pair(seen.at("saturated") == Value(true), seen.at("grows") == Value(true));
  };
  EXPECT_EQ(advice(12, 11, 13), std::pair(true, false));
  EXPECT_EQ(advice(19, 18, 20), std::pair(false, true));
  EXPECT_EQ(advice(14, 13.9, 14.1), std::pair(false, false));
  EXPECT_EQ(advice(12, 11, 19), std::pair(false, false));
  EXPECT_EQ(advice(19, 12, 20), std::pair(false, false));
}

}  // namespace
}  // namespace hwlimits
