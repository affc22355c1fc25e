// Prints all that the monitor knows of one card as a line of JSON, and again for each line of standard input.
#include <iostream>
#include <nlohmann/json.hpp>

#include "device/nvidia_driver.hpp"
#include "machine/gpu_monitor.hpp"

namespace {

using nlohmann::json;

template <class Value>
json or_null(const std::optional<Value>& value) {
  return value ? json(*value) : json();
}

json names_of(const std::optional<hwlimits::GpuThrottle>& throttle) {
  if (!throttle) return {};
  json names = json::array();
  if (throttle->power_cap) names.push_back("power_cap");
  if (throttle->clock_setting) names.push_back("clock_setting");
  if (throttle->heat) names.push_back("heat");
  if (throttle->power_brake) names.push_back("power_brake");
  if (throttle->hardware_slowdown) names.push_back("hardware_slowdown");
  return names;
}

json readings(hwlimits::GpuMonitor& monitor, const std::string& address) {
  const auto ratings = monitor.ratings();
  const auto state = monitor.state();
  const auto errors = monitor.errors();
  json all;
  all["all_cards"] = hwlimits::monitored_gpus();
  all["name"] = ratings.name;
  all["vbios"] = ratings.vbios;
  all["max_clocks"] = {or_null(ratings.max_clock_hz), or_null(ratings.max_memory_clock_hz)};
  all["clocks"] = {or_null(state.clock_hz), or_null(state.memory_clock_hz)};
  all["celsius"] = {or_null(state.celsius), or_null(ratings.slowdown_celsius)};
  all["watts"] = {or_null(state.power_watts), or_null(state.power_limit_watts),
                  or_null(ratings.default_power_limit_watts)};
  all["busy"] = {or_null(state.busy), or_null(state.memory_busy)};
  all["throttle"] = names_of(state.throttle);
  all["lost"] = {state.lost, errors.lost};
  all["ecc"] = {or_null(ratings.ecc_enabled), or_null(errors.ecc_corrected), or_null(errors.ecc_uncorrected)};
  all["remapped"] = {or_null(errors.remapped), or_null(errors.remap_pending), or_null(errors.remap_failed)};
  all["needs_reset"] = or_null(errors.needs_reset);
  all["fabric_failed"] = or_null(errors.fabric_failed);
  all["virtualization"] = ratings.virtualization;
  all["pcie_replays"] = or_null(errors.pcie_replays);
  all["links_up"] = errors.links_up;
  all["link_errors"] = {or_null(errors.link_replays), or_null(errors.link_recoveries),
                        or_null(errors.link_crc_errors), or_null(errors.link_other_errors)};
  all["processes"] = or_null(monitor.processes());
  if (const auto traffic = monitor.pcie_traffic()) {
    all["traffic"] = {traffic->to_card_bytes_per_second, traffic->from_card_bytes_per_second, traffic->upper_bound};
  }
  if (const auto link = hwlimits::nvidia_link(address)) all["widths"] = {link->slowest.width, link->card.width};
  return all;
}

}  // namespace

int main(int count, char** words) try {
  const auto monitor = count == 2 ? hwlimits::monitor_gpu(words[1]) : nullptr;
  if (!monitor) return 1;
  for (std::string line; std::getline(std::cin, line);)
    std::cout << readings(*monitor, words[1]) << '\n' << std::flush;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
