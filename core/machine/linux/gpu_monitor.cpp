// Finds each card's monitor, and is AMD's: the amdgpu driver keeps its readings as files in the PCI device's
// folder.
#include "machine/gpu_monitor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>
#include <iterator>

#include "machine/files.hpp"
#include "machine/linux/amd_metrics.hpp"
#include "machine/linux/pci_folder.hpp"
#include "machine/nvml.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// The bits are SMU_THROTTLER_* in Linux's amdgpu_smu.h.
GpuThrottle amd_throttle_of(std::uint64_t bits, bool is_near_heat_limit) {
  constexpr std::uint64_t power_or_current = 0xffff'ffff;
  constexpr std::uint64_t temperature = 0x3fffULL << 32;
  constexpr std::uint64_t external_alarm = 0x3ULL << 46;
  // RDNA 3 and 4 set this one even when cold (ROCm/rocm-systems#11781), so the thermometer must agree.
  constexpr std::uint64_t hotspot = 1ULL << 36;
  return {.power_cap = (bits & power_or_current) != 0,
          .heat = (bits & temperature & (is_near_heat_limit ? temperature : ~hotspot)) != 0,
          .hardware_slowdown = (bits & external_alarm) != 0};
}

std::optional<GpuThrottle> amd_throttle_between(const AmdMetricsTable::Residency& before,
                                                const AmdMetricsTable::Residency& after) {
  using Residency = AmdMetricsTable::Residency;
  const std::uint32_t ticks = after.ticks - before.ticks;
  if (ticks == 0) return {};
  const auto mostly = [&](std::uint32_t Residency::*under) { return after.*under - before.*under > ticks / 2; };
  const bool heat =
      mostly(&Residency::socket_heat) || mostly(&Residency::regulator_heat) || mostly(&Residency::memory_heat);
  return GpuThrottle{.power_cap = mostly(&Residency::power),
                     .heat = heat,
                     .hardware_slowdown = mostly(&Residency::external_alarm)};
}

std::optional<double> scaled_setting(const Path& path, double unit) {
  const auto value = leading_integer(read_setting(path));
  return value ? std::optional(static_cast<double>(*value) * unit) : std::nullopt;
}

/// From lines such as "1: 2100Mhz *".
std::optional<double> highest_clock_in(const Path& path) {
  std::optional<double> highest;
  for (const auto& line : split(read_setting(path), '\n')) {
    const auto parts = split(line, ':');
    const auto megahertz = parts.size() == 2 ? leading_integer(parts[1]) : std::nullopt;
    if (megahertz) highest = std::max(highest.value_or(0), static_cast<double>(*megahertz) * 1e6);
  }
  return highest;
}

void add_amd_count(GpuErrors::Count& sum, const std::string& text) {
  if (const auto more = leading_integer(text)) sum = sum.value_or(0) + static_cast<std::uint64_t>(*more);
}

class AmdMonitor : public GpuMonitor {
 public:
  explicit AmdMonitor(Path folder) : folder_(std::move(folder)) {
    const auto listed = list_folder(folder_ / "hwmon");
    sensors_ = listed.empty() ? folder_ / "hwmon" : listed.front();
    // The second is the hottest spot, on which the card throttles. Older cards have only the first, at the edge.
    thermometer_ = scaled_setting(sensors_ / "temp2_input", 1) ? "temp2" : "temp1";
  }

  GpuRatings ratings() override {
    GpuRatings ratings;
    ratings.name = read_setting(folder_ / "product_name");
    ratings.vbios = read_setting(folder_ / "vbios_version");
    ratings.max_clock_hz = highest_clock_in(folder_ / "pp_dpm_sclk");
    ratings.max_memory_clock_hz = highest_clock_in(folder_ / "pp_dpm_mclk");
    ratings.default_power_limit_watts = scaled_setting(sensors_ / "power1_cap_default", 1e-6);
    ratings.slowdown_celsius = slowdown_celsius();
    for (const char* counts : {"ras/umc_err_count", "ras/aca_umc"}) {
      if (!read_setting(folder_ / counts).empty()) ratings.ecc_enabled = true;
    }
    return ratings;
  }

  GpuState load() override {
    GpuState state;
    state.busy = scaled_setting(folder_ / "gpu_busy_percent", 0.01);
    state.memory_busy = scaled_setting(folder_ / "mem_busy_percent", 0.01);
    return state;
  }

  GpuState state() override {
    GpuState state = load();
    state.lost = lost();
    state.clock_hz = scaled_setting(sensors_ / "freq1_input", 1);
    state.memory_clock_hz = scaled_setting(sensors_ / "freq2_input", 1);
    state.celsius = scaled_setting(sensors_ / (thermometer_ + "_input"), 1e-3);
    state.throttle = throttle(state.celsius);
    state.power_watts = scaled_setting(sensors_ / "power1_average", 1e-6);
    if (!state.power_watts) state.power_watts = scaled_setting(sensors_ / "power1_input", 1e-6);
    state.power_limit_watts = scaled_setting(sensors_ / "power1_cap", 1e-6);
    return state;
  }

  GpuErrors errors() override {
    GpuErrors errors;
    errors.lost = lost();
    for (const auto& path : list_folder(folder_ / "ras")) {
      // The MI300 and later have the second name (amdgpu_aca.c).
      const std::string name = path.filename();
      if (!name.ends_with("_err_count") && !name.starts_with("aca_")) continue;
      const std::string counts = read_setting(path);
      add_amd_count(errors.ecc_corrected, keyed_value(counts, "ce"));
      // A deferred error is data that is lost, but that nothing has read yet.
      for (const char* kind : {"ue", "de"}) add_amd_count(errors.ecc_uncorrected, keyed_value(counts, kind));
    }
    read_retired_pages(errors);
    add_amd_count(errors.pcie_replays, read_setting(folder_ / "pcie_replay_count"));
    // Reading this file clears it.
    add_amd_count(xgmi_errors_, read_setting(folder_ / "xgmi_error"));
    errors.link_other_errors = xgmi_errors_;
    errors.links_up = AmdMetricsTable(folder_ / "gpu_metrics").links_up();
    return errors;
  }

  std::optional<PcieTraffic> pcie_traffic() override {
    // Packets received and sent in a second, and the most bytes that one can carry.
    std::vector<double> numbers;
    for (const auto& word : split(read_setting(folder_ / "pcie_bw"), ' ')) {
      if (const auto number = leading_integer(word)) numbers.push_back(static_cast<double>(*number));
    }
    if (numbers.size() != 3) return {};
    return PcieTraffic{numbers[0] * numbers[2], numbers[1] * numbers[2], true};
  }

  std::optional<std::vector<int>> processes() override { return {}; }

 private:
  /// `vendor` keeps its value when a card falls off the bus, but the card's own registers then read as all ones.
  bool lost() const {
    const Descriptor registers(open((folder_ / "config").c_str(), O_RDONLY | O_CLOEXEC));
    std::uint16_t vendor = 0;
    const bool is_silent = pread(registers.get(), &vendor, sizeof vendor, 0) == sizeof vendor && vendor == 0xFFFF;
    return is_silent || read_setting(folder_ / "vendor").empty();
  }

  std::optional<double> slowdown_celsius() const {
    return scaled_setting(sensors_ / (thermometer_ + "_crit"), 1e-3);
  }

  std::optional<GpuThrottle> throttle(std::optional<double> celsius) {
    // The firmware holds the hottest spot a few degrees under its limit.
    const auto limit = slowdown_celsius();
    const bool is_near_heat_limit = limit && celsius >= *limit - 5;
    const AmdMetricsTable table(folder_ / "gpu_metrics");
    const auto before = std::exchange(residency_, table.residency());
    std::optional<GpuThrottle> throttle;
    if (const auto bits = table.throttle_bits()) throttle = amd_throttle_of(*bits, is_near_heat_limit);
    if (before && residency_) throttle = amd_throttle_between(*before, *residency_);
    const std::string level = read_setting(folder_ / "power_dpm_force_performance_level");
    if (throttle) throttle->clock_setting = !level.empty() && level != "auto" && level != "high";
    return throttle;
  }

  /// Each line ends with R for a page that is retired, P for one that waits, or F for one that could not be.
  void read_retired_pages(GpuErrors& errors) const {
    const Path path = folder_ / "ras/gpu_vram_bad_pages";
    if (!std::ifstream(path)) return;
    const auto pages = split(read_setting(path), '\n');
    const auto any = [&](char flag) {
      return std::ranges::any_of(pages, [&](const std::string& page) { return page.ends_with(flag); });
    };
    errors.remapped = pages.size();
    errors.remap_pending = any('P');
    errors.remap_failed = any('F');
  }

  Path folder_;
  Path sensors_;
  std::string thermometer_;
  std::optional<AmdMetricsTable::Residency> residency_;
  GpuErrors::Count xgmi_errors_;
};

/// The sound and bridge functions of an AMD card have its vendor's number, but none of amdgpu's files.
bool is_driven_by_amdgpu(const Path& folder) {
  std::error_code error;
  const auto has = [&](const char* name) { return std::filesystem::exists(folder / name, error); };
  return read_setting(folder / "vendor") == "0x1002" && (has("hwmon") || has("mem_info_vram_total"));
}

}  // namespace

std::unique_ptr<GpuMonitor> monitor_gpu(const std::string& pci_address) {
  if (pci_address.empty()) return nullptr;
  const Path folder = pci_folder(pci_address);
  if (is_driven_by_amdgpu(folder)) return std::make_unique<AmdMonitor>(folder);
  return nvml::monitor(pci_address);
}

std::vector<std::string> monitored_gpus() {
  std::vector<std::string> addresses = nvml::addresses();
  for (const auto& folder : list_folder(system_path("/sys/bus/pci/devices"))) {
    if (is_driven_by_amdgpu(folder)) addresses.push_back(folder.filename());
  }
  sort_and_dedupe(addresses);
  return addresses;
}

}  // namespace hwlimits
