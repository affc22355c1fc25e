// What no working machine misses. A figure whose rating is unknown or uncertain fails only beyond these. Each lies
// well past the worst that the named hardware gives, so that it holds for every part that can run hwlimits.
#pragma once

namespace hwlimits::floors {

/// The slowest parts that are sold hold 1 GHz on one busy core. An overheated one falls to 400 or 550 MHz.
inline constexpr double cpu_clock = 0.6e9;
/// A Cortex-A53 or an early Atom gives about 2 GFLOP/s in FP64, and half of that on a shared core.
inline constexpr double core_flops = 0.5e9;
/// A Raspberry Pi 3 streams about 2 GB/s. It holds for the caches and for a card's memory too.
inline constexpr double bandwidth = 1e9;
/// The slowest of Spare Cores' cloud guests, a throttled one, takes 480 ns.
inline constexpr double ram_latency = 2e-6;
/// A cloud volume's rate follows its size, down to 1.2 MB/s for 10 GB of Google's standard kind.
inline constexpr double disk_rate = 1e6;
/// A hard disk takes up to 30 ms, and one behind a busy server several times that.
inline constexpr double disk_latency = 0.2;
/// The smallest integrated GPUs give over 50 GFLOP/s in FP32, as does a thirty-second of a T4.
inline constexpr double gpu_flops = 10e9;
/// One lane of PCIe 1.0, as on a riser, carries 250 MB/s.
inline constexpr double gpu_copies = 100e6;
/// Ethernet at 100 Mb/s carries 12 MB/s, and answers within a millisecond.
inline constexpr double mpi_bandwidth = 5e6;
inline constexpr double mpi_latency = 5e-3;

}  // namespace hwlimits::floors
