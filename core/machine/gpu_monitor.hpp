// What a card's driver says about it: NVIDIA's through NVML, AMD's through sysfs. Nothing here needs root.
// A reading that the card does not offer is absent. That means unknown, never good.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace hwlimits {

/// What stays the same while the card works.
struct GpuRatings {
  /// Empty where unknown.
  std::string name;
  std::string vbios;
  /// The highest that the card offers. Under load a healthy card may hold less.
  std::optional<double> max_clock_hz;
  std::optional<double> max_memory_clock_hz;
  std::optional<double> default_power_limit_watts;
  /// Where the card starts to slow itself.
  std::optional<double> slowdown_celsius;
  std::optional<bool> ecc_enabled;
  /// "none", "pass-through" or "vgpu", which is a share of a card. Empty where unknown.
  std::string virtualization;
};

/// Why the clock is held down. An idle card has none of these.
struct GpuThrottle {
  /// Normal under heavy load.
  bool power_cap = false;
  /// Somebody set or locked the clocks.
  bool clock_setting = false;
  bool heat = false;
  /// The power supply has told the card to slow down.
  bool power_brake = false;
  /// Heat or power, unnamed. It also shows for a moment while the clock changes.
  bool hardware_slowdown = false;
};

/// The card at this moment.
struct GpuState {
  /// It has fallen off the bus.
  bool lost = false;
  /// On AMD's MI300 and later, what held for most of the time since the last call; absent on the first.
  std::optional<GpuThrottle> throttle;
  std::optional<double> clock_hz;
  std::optional<double> memory_clock_hz;
  std::optional<double> celsius;
  std::optional<double> power_watts;
  std::optional<double> power_limit_watts;
  /// The share of the last moments in which a kernel ran, and in which the card's memory was read or written.
  std::optional<double> busy;
  std::optional<double> memory_busy;
};

/// Counts since some time in the past. Judge the difference between two readings.
struct GpuErrors {
  using Count = std::optional<std::uint64_t>;

  bool lost = false;
  Count ecc_corrected;
  Count ecc_uncorrected;
  /// Memory taken out of use: remapped rows, or retired pages.
  Count remapped;
  /// Some waits for a reset of the card.
  std::optional<bool> remap_pending;
  /// Some could not be taken out of use.
  std::optional<bool> remap_failed;
  /// The driver asks for a reset of the card or a restart of the machine.
  std::optional<bool> needs_reset;
  /// It has tried to join its NVSwitches' fabric, and could not.
  std::optional<bool> fabric_failed;
  Count pcie_replays;
  /// Whether each NVLink or xGMI link is up; empty where the card has none or does not say. A card with a connector
  /// for a bridge lists its links as down while no bridge is fitted.
  std::vector<bool> links_up;
  /// Each is the sum over those links.
  Count link_replays;
  Count link_recoveries;
  Count link_crc_errors;
  /// Errors that the link has not mended: Blackwell's damaged and dropped packets, and any on AMD's xGMI.
  Count link_other_errors;
};

/// The whole card's traffic on PCIe, whichever programs cause it.
struct PcieTraffic {
  double to_card_bytes_per_second = 0;
  double from_card_bytes_per_second = 0;
  /// AMD counts packets, and each is taken as full.
  bool upper_bound = false;
};

/// One card. Use each monitor from one thread at a time.
class GpuMonitor {
 public:
  virtual ~GpuMonitor() = default;

  virtual GpuRatings ratings() = 0;
  /// Cheap enough to poll.
  virtual GpuState state() = 0;
  /// A state with only `busy` and `memory_busy`, which is cheaper still.
  virtual GpuState load() { return state(); }
  /// A hundred calls to the driver on a card with many links, so read it before and after the load.
  virtual GpuErrors errors() = 0;
  /// Waits while the driver counts: 40 ms on NVIDIA's cards, a second on AMD's.
  virtual std::optional<PcieTraffic> pcie_traffic() = 0;
  /// The ids of the processes that compute on the card, as the host numbers them. A container has other numbers.
  virtual std::optional<std::vector<int>> processes() = 0;
};

/// For an address such as "0000:3b:00.0". Null where neither driver knows it. A lost card still gets a monitor.
std::unique_ptr<GpuMonitor> monitor_gpu(const std::string& pci_address);
/// The addresses of all cards that have a monitor, sorted.
std::vector<std::string> monitored_gpus();

}  // namespace hwlimits
