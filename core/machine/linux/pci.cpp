#include "machine/pci.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "machine/files.hpp"
#include "machine/linux/pci_folder.hpp"
#include "machine/topology.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::optional<Link> link_at(const Path& folder, const std::string& which) {
  const auto speed = leading_integer(read_setting(folder / (which + "_link_speed"))).value_or(0);
  const auto width = leading_integer(read_setting(folder / (which + "_link_width"))).value_or(0);
  const auto* rate = std::find_if(pcie_transfer_rates.begin(), pcie_transfer_rates.end(),
                                  [&](double known) { return static_cast<std::int64_t>(known) == speed; });
  // Virtual devices report a width of 0, 63 or 255.
  if (rate == pcie_transfer_rates.end() || width < 1 || width > 32) return {};
  return Link{static_cast<int>(rate - pcie_transfer_rates.begin()) + 1, static_cast<int>(width)};
}

int pci_number(const Path& file) { return static_cast<int>(std::strtol(read_setting(file).c_str(), nullptr, 16)); }

}  // namespace

Path pci_folder(const std::string& address) {
  const Path bus = system_path("/sys/bus/pci/devices");
  return has_folder(bus / address) ? bus / address : bus / (pci_slot_of(address) + ".0");
}

std::vector<PciDevice> pci_path(const std::string& address) {
  if (address.empty()) return {};
  std::vector<PciDevice> path;
  for (Path folder = behind_links(pci_folder(address)); folder.has_relative_path(); folder = folder.parent_path()) {
    path.push_back({.address = folder.filename(),
                    .vendor = pci_number(folder / "vendor"),
                    .model = pci_number(folder / "device"),
                    .current = link_at(folder, "current"),
                    .best = link_at(folder, "max")});
  }
  return path;
}

std::vector<int> cpus_near(const std::string& address) {
  return address.empty() ? std::vector<int>{} : parse_cpu_list(read_setting(pci_folder(address) / "local_cpulist"));
}

std::optional<int> numa_node_of(const std::string& address) {
  const auto node = leading_integer(read_setting(pci_folder(address) / "numa_node")).value_or(-1);
  return node >= 0 ? std::optional(static_cast<int>(node)) : std::nullopt;
}

std::string compute_partition_of(const std::string& address) {
  return read_setting(pci_folder(address) / "current_compute_partition");
}

std::optional<std::vector<std::string>> graphics_cards() {
  const Path bus = system_path("/sys/bus/pci/devices");
  if (!has_folder(bus)) return {};
  std::vector<std::string> cards;
  for (const auto& folder : list_folder(bus)) {
    const std::string kind = read_setting(folder / "class");
    const bool computes = kind.starts_with("0x03") || kind.starts_with("0x12");
    if (computes && makes_gpus(pci_number(folder / "vendor"))) cards.push_back(folder.filename());
  }
  return cards;
}

}  // namespace hwlimits
