// The test device's settings: HWLIMITS_FAKE_<back end> holds one "key=value" a line. Lists have commas.
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "device/device.hpp"
#include "machine/files.hpp"
#include "support/text.hpp"

namespace hwlimits::fake {

inline constexpr double memory_rate = 2e9;

struct Settings {
  std::string all;

  std::string text(const char* key) const { return keyed_value(all, key); }
  int number(const char* key, int otherwise) const {
    return static_cast<int>(leading_integer(text(key)).value_or(otherwise));
  }
  double real(const char* key, double otherwise) const { return has(key) ? std::stod(text(key)) : otherwise; }
  std::vector<std::string> list(const char* key) const { return split(text(key), ','); }
  bool has(const char* key) const { return !text(key).empty(); }
  bool has_fault(const char* name) const { return text("fault") == name; }
};

inline Vendor vendor_in(const Settings& settings) {
  if (settings.text("name").starts_with("NVIDIA")) return Vendor::nvidia;
  return settings.text("name").starts_with("AMD") ? Vendor::amd : Vendor::other;
}

inline DeviceInfo card_in(const Settings& settings, std::size_t index) {
  DeviceInfo info;
  info.name = settings.has("name") ? settings.text("name") : "Simulated test device";
  info.vendor = vendor_in(settings);
  info.architecture = settings.has("architecture") ? settings.text("architecture") : "simulated";
  if (settings.has("mig")) info.mig = true;
  if (settings.has("ecc")) info.ecc = true;
  if (settings.has("integrated")) info.kind = DeviceKind::integrated;
  info.allocates_from_host = settings.text("integrated") == "host_allocator";
  const auto addresses = settings.list("addresses");
  info.pci_address = addresses.empty() ? fmt::format("0000:{:02x}:00.0", 3 + index) : addresses.at(index);
  info.unusable = settings.text("unusable");
  info.memory = info.max_allocation = 64 * MiB;
  info.l2_cache = info.last_cache = MiB;
  info.memory_peak = 1.25 * memory_rate;
  if (settings.has("bus_width")) info.memory_bus_width = settings.number("bus_width", 0);
  if (settings.has("rated_clock")) info.rated_clock = settings.real("rated_clock", 0);
  info.max_block = 128;
  info.threads_per_unit = 256;
  info.registers_per_unit = 16384;
  info.shared_memory_per_unit = 32 * KiB;
  info.compute_capability = settings.text("compute_capability");
  info.reported_warp = settings.number("warp", 32);
  return info;
}

}  // namespace hwlimits::fake
