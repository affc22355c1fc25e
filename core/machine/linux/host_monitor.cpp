#include "machine/host_monitor.hpp"

#include <array>

#include <fmt/format.h>

#include "machine/clock.hpp"
#include "machine/files.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

void add_count_in(const Path& file, const std::string& part, HostErrors::Counts& counts) {
  if (const auto count = leading_integer(read_setting(file))) counts[part] += *count;
}

/// Documentation/ABI/testing/sysfs-devices-edac describes these files.
void read_memory_controller(const Path& controller, HostErrors& errors) {
  const std::string name = controller.filename().string();
  add_count_in(controller / "ce_count", name, errors.ram_corrected);
  add_count_in(controller / "ue_count", name, errors.ram_uncorrected);
  for (const auto& module : list_folder(controller)) {
    const std::string label = read_setting(module / "dimm_label");
    if (label.empty()) continue;
    add_count_in(module / "dimm_ce_count", label, errors.module_corrected);
    add_count_in(module / "dimm_ue_count", label, errors.module_uncorrected);
  }
}

/// Every logical CPU shows its core's and its package's counts, so each is read from the first that has it.
void read_throttling(const Path& cpu, HostErrors& errors) {
  const Path folder = cpu / "thermal_throttle";
  if (std::error_code error; !std::filesystem::is_directory(folder, error)) return;
  const std::string threads = read_setting(cpu / "topology/thread_siblings_list");
  const std::string core = threads.empty() ? cpu.filename().string() : threads;
  const std::string package = read_setting(cpu / "topology/physical_package_id");
  for (const auto& [kind, id] : {std::pair<std::string, std::string>{"core", core}, {"package", package}}) {
    const std::string part = fmt::format("{} {}", kind, id);
    if (errors.throttle_events.contains(part)) continue;
    add_count_in(folder / (kind + "_throttle_count"), part, errors.throttle_events);
    add_count_in(folder / (kind + "_throttle_total_time_ms"), part, errors.throttled_milliseconds);
  }
}

std::vector<Path> cpu_thermometers() {
  auto sensors = list_folder(system_path("/sys/class/hwmon"));
  std::erase_if(sensors, [](const Path& sensor) {
    return !contains(std::array{"coretemp", "k10temp", "zenpower", "cpu_thermal"}, read_setting(sensor / "name"));
  });
  return sensors;
}

}  // namespace

HostErrors read_host_errors() {
  HostErrors errors;
  for (const auto& controller : list_folder(system_path("/sys/devices/system/edac/mc")))
    read_memory_controller(controller, errors);
  for (const auto& cpu : list_folder(system_path("/sys/devices/system/cpu"))) read_throttling(cpu, errors);
  for (const auto& sensor : cpu_thermometers()) {
    // A throttling package swings by a degree or two about its limit.
    constexpr std::int64_t swing = 2000;
    const auto now = leading_integer(read_setting(sensor / "temp1_input"));
    const auto limit = leading_integer(read_setting(sensor / "temp1_crit"));
    if (now && limit > 0)
      errors.is_at_heat_limit = errors.is_at_heat_limit.value_or(false) || *now >= *limit - swing;
  }
  return errors;
}

std::optional<double> cpu_celsius() {
  std::optional<double> hottest;
  for (const auto& sensor : cpu_thermometers()) {
    // The first is the package's.
    if (const auto thousandths = leading_integer(read_setting(sensor / "temp1_input")))
      hottest = std::max(hottest, std::optional(static_cast<double>(*thousandths) / 1000));
  }
  return hottest;
}

std::optional<double> CpuPowerMeter::watts() {
  std::map<std::string, std::int64_t> now;
  for (const auto& zone : list_folder(system_path("/sys/class/powercap"))) {
    // A package can be listed twice, through two interfaces.
    const std::string name = read_setting(zone / "name");
    if (name.starts_with("package") && !now.contains(name)) add_count_in(zone / "energy_uj", name, now);
  }
  const auto before = std::exchange(microjoules_, now);
  const double last_read = std::exchange(read_at_, now_seconds());
  if (now.empty()) return {};
  std::int64_t spent = 0;
  for (const auto& [name, count] : now) {
    // The counter wraps every few minutes.
    if (!before.contains(name) || count < before.at(name)) return {};
    spent += count - before.at(name);
  }
  return 1e-6 * static_cast<double>(spent) / (read_at_ - last_read);
}

}  // namespace hwlimits
