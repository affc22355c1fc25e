#include "machine/nvml.hpp"

#include <fmt/format.h>

#include <array>

#include "machine/programs.hpp"

namespace hwlimits::nvml {
namespace {

constexpr int sm_clock = 1;
constexpr int memory_clock = 2;
constexpr int die_sensor = 0;
constexpr int slowdown_threshold = 1;
constexpr int corrected = 0;
constexpr int uncorrected = 1;
constexpr int since_driver_load = 0;
constexpr int sent = 0;
constexpr int received = 1;
constexpr unsigned most_links = 36;

enum LinkCounter { replay, recovery, flit_crc, data_crc };
enum Field : unsigned {
  pages_retired_for_corrected = 29,
  pages_retired_for_uncorrected = 30,
  retirement_pending = 31,
  link_recovery_events = 215,
  recovery_action = 230
};
/// Blackwell has these in place of the link counters: malformed packets, receive errors, integrity errors, dropped
/// packets and symbol errors. DCGM fails a card on any one (MonitorNVLink5Fields in DcgmHealthWatch.cpp).
constexpr std::array<unsigned, 5> link_error_fields{206, 208, 211, 212, 221};

struct FabricInfo {
  static constexpr unsigned char completed = 3;

  std::array<unsigned char, 16> cluster;
  int status;
  unsigned clique;
  unsigned char state;
};

struct Utilization {
  unsigned gpu;
  unsigned memory;
};

struct FieldValue {
  unsigned id;
  unsigned scope;
  long long timestamp;
  long long latency;
  int type;
  int status;
  unsigned long long value;
};

struct PciInfo {
  std::array<char, 16> legacy_text;
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned device_id;
  unsigned subsystem_id;
  std::array<char, 32> text;
};

struct ProcessInfo {
  unsigned id;
  unsigned long long used_memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

GpuThrottle throttle_of(unsigned long long reasons) {
  const auto has = [&](unsigned long long bits) { return (reasons & bits) != 0; };
  return {.power_cap = has(0x4),
          .clock_setting = has(0x2 | 0x10 | 0x100),
          .heat = has(0x20 | 0x40),
          .power_brake = has(0x80),
          .hardware_slowdown = has(0x8)};
}

void add_to(GpuErrors::Count& sum, GpuErrors::Count more) {
  if (more) sum = sum.value_or(0) + *more;
}

class NvidiaMonitor : public GpuMonitor {
 public:
  /// `card` is null for one that was lost before it could be opened.
  explicit NvidiaMonitor(void* card) : card_(card), lost_(card == nullptr) {}

  GpuRatings ratings() override {
    GpuRatings ratings;
    ratings.name = text("nvmlDeviceGetName");
    ratings.vbios = text("nvmlDeviceGetVbiosVersion");
    ratings.max_clock_hz = scaled(1e6, "nvmlDeviceGetMaxClockInfo", sm_clock);
    ratings.max_memory_clock_hz = scaled(1e6, "nvmlDeviceGetMaxClockInfo", memory_clock);
    ratings.default_power_limit_watts = scaled(1e-3, "nvmlDeviceGetPowerManagementDefaultLimit");
    ratings.slowdown_celsius = scaled(1, "nvmlDeviceGetTemperatureThreshold", slowdown_threshold);
    int now = 0;
    int after_reset = 0;
    if (ask("nvmlDeviceGetEccMode", &now, &after_reset)) ratings.ecc_enabled = now != 0;
    constexpr std::array modes{"none", "pass-through", "vgpu"};
    if (const auto mode = read<unsigned>("nvmlDeviceGetVirtualizationMode"); mode && *mode < modes.size())
      ratings.virtualization = modes.at(*mode);
    return ratings;
  }

  GpuState load() override {
    GpuState state;
    if (const auto percent = read<Utilization>("nvmlDeviceGetUtilizationRates")) {
      state.busy = percent->gpu / 100.;
      state.memory_busy = percent->memory / 100.;
    }
    return state;
  }

  GpuState state() override {
    GpuState state = load();
    auto reasons = read<unsigned long long>("nvmlDeviceGetCurrentClocksEventReasons");
    if (!reasons) reasons = read<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons");
    if (reasons) state.throttle = throttle_of(*reasons);
    state.clock_hz = scaled(1e6, "nvmlDeviceGetClockInfo", sm_clock);
    state.memory_clock_hz = scaled(1e6, "nvmlDeviceGetClockInfo", memory_clock);
    state.celsius = scaled(1, "nvmlDeviceGetTemperature", die_sensor);
    state.power_watts = scaled(1e-3, "nvmlDeviceGetPowerUsage");
    state.power_limit_watts = scaled(1e-3, "nvmlDeviceGetEnforcedPowerLimit");
    state.lost = lost_;
    return state;
  }

  GpuErrors errors() override {
    GpuErrors errors;
    errors.ecc_corrected = read<unsigned long long>("nvmlDeviceGetTotalEccErrors", corrected, since_driver_load);
    errors.ecc_uncorrected =
        read<unsigned long long>("nvmlDeviceGetTotalEccErrors", uncorrected, since_driver_load);
    errors.pcie_replays = read<unsigned>("nvmlDeviceGetPcieReplayCounter");
    read_remapped_rows(errors);
    if (!errors.remapped) read_retired_pages(errors);
    if (const auto action = field(recovery_action)) errors.needs_reset = *action != 0;
    if (const auto fabric = read<FabricInfo>("nvmlDeviceGetGpuFabricInfo");
        fabric && fabric->state == FabricInfo::completed)
      errors.fabric_failed = fabric->status != success;
    for (unsigned link = 0; link < most_links; ++link) read_link(link, errors);
    errors.lost = lost_;
    return errors;
  }

  std::optional<PcieTraffic> pcie_traffic() override {
    const auto to_card = scaled(1024, "nvmlDeviceGetPcieThroughput", received);
    const auto from_card = scaled(1024, "nvmlDeviceGetPcieThroughput", sent);
    if (!to_card || !from_card) return {};
    return PcieTraffic{*to_card, *from_card};
  }

  std::optional<std::vector<int>> processes() override {
    std::vector<ProcessInfo> running(256);
    auto count = static_cast<unsigned>(running.size());
    if (!ask("nvmlDeviceGetComputeRunningProcesses_v3", &count, running.data())) return {};
    running.resize(count);
    std::vector<int> ids;
    ids.reserve(count);
    for (const auto& process : running) ids.push_back(static_cast<int>(process.id));
    return ids;
  }

 private:
  template <class... Parameters>
  bool ask(const char* name, Parameters... parameters) {
    if (lost_) return false;
    const int status = call(name, card_, parameters...);
    lost_ = status == gpu_is_lost;
    return status == success;
  }

  /// Of a function whose last parameter takes the answer.
  template <class Value, class... Parameters>
  std::optional<Value> read(const char* name, Parameters... parameters) {
    Value value{};
    return ask(name, parameters..., &value) ? std::optional(value) : std::nullopt;
  }

  template <class... Parameters>
  std::optional<double> scaled(double unit, const char* name, Parameters... parameters) {
    const auto value = read<unsigned>(name, parameters...);
    return value ? std::optional(*value * unit) : std::nullopt;
  }

  std::string text(const char* name) {
    std::array<char, 96> letters{};
    return ask(name, letters.data(), unsigned{letters.size()}) ? letters.data() : "";
  }

  GpuErrors::Count field(unsigned id, unsigned link = 0) {
    FieldValue answer{};
    answer.id = id;
    answer.scope = link;
    if (!ask("nvmlDeviceGetFieldValues", 1, &answer) || answer.status != success) return {};
    // The value is a union that started as zero, so a narrower whole number reads the same.
    return answer.value;
  }

  GpuErrors::Count link_counter(LinkCounter counter, unsigned link) {
    return read<unsigned long long>("nvmlDeviceGetNvLinkErrorCounter", link, int{counter});
  }

  void read_remapped_rows(GpuErrors& errors) {
    unsigned for_corrected = 0;
    unsigned for_uncorrected = 0;
    unsigned pending = 0;
    unsigned failed = 0;
    if (!ask("nvmlDeviceGetRemappedRows", &for_corrected, &for_uncorrected, &pending, &failed)) return;
    errors.remapped = std::uint64_t{for_corrected} + for_uncorrected;
    errors.remap_pending = pending != 0;
    errors.remap_failed = failed != 0;
  }

  /// Cards before Ampere have no spare rows.
  void read_retired_pages(GpuErrors& errors) {
    add_to(errors.remapped, field(pages_retired_for_corrected));
    add_to(errors.remapped, field(pages_retired_for_uncorrected));
    if (const auto pending = field(retirement_pending)) errors.remap_pending = *pending != 0;
  }

  void read_link(unsigned link, GpuErrors& errors) {
    const auto active = read<int>("nvmlDeviceGetNvLinkState", link);
    if (!active) return;
    errors.links_up.push_back(*active != 0);
    const auto recoveries = link_counter(recovery, link);
    add_to(errors.link_replays, link_counter(replay, link));
    add_to(errors.link_recoveries, recoveries ? recoveries : field(link_recovery_events, link));
    for (const auto counter : {flit_crc, data_crc}) add_to(errors.link_crc_errors, link_counter(counter, link));
    if (recoveries) return;
    for (const unsigned id : link_error_fields) add_to(errors.link_other_errors, field(id, link));
  }

  void* card_;
  bool lost_;
};

}  // namespace

const Library* library() {
  static const Library loaded(library_file("libnvidia-ml.so.1"));
  static const bool started = [] {
    auto* start = loaded.find<int()>("nvmlInit_v2");
    return start != nullptr && start() == success;
  }();
  return started ? &loaded : nullptr;
}

std::unique_ptr<GpuMonitor> monitor(const std::string& pci_address) {
  void* card = nullptr;
  const int status = call("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &card);
  if (status == gpu_is_lost) return std::make_unique<NvidiaMonitor>(nullptr);
  return status == success ? std::make_unique<NvidiaMonitor>(card) : nullptr;
}

std::vector<std::string> addresses() {
  unsigned count = 0;
  if (call("nvmlDeviceGetCount_v2", &count) != success) return {};
  std::vector<std::string> found;
  for (unsigned index = 0; index < count; ++index) {
    void* card = nullptr;
    PciInfo place{};
    // A job that holds some of a node's cards may not open the others.
    if (call("nvmlDeviceGetHandleByIndex_v2", index, &card) != success) continue;
    if (call("nvmlDeviceGetPciInfo_v3", card, &place) != success) continue;
    found.push_back(fmt::format("{:04x}:{:02x}:{:02x}.0", place.domain, place.bus, place.device));
  }
  return found;
}

}  // namespace hwlimits::nvml
