// What the system says about a PCI device. Addresses look like "0000:3b:00.0".
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/pcie_link.hpp"

namespace hwlimits {

inline constexpr int pci_nvidia = 0x10DE;
inline constexpr int pci_amd = 0x1002;
inline constexpr int pci_intel = 0x8086;
bool makes_gpus(int vendor);

struct PciDevice {
  std::string address;
  int vendor = 0;
  int model = 0;
  std::optional<Link> current{};
  std::optional<Link> best{};
  /// The system does not promise to have read the link just now.
  bool may_be_stale = false;
};

/// The device, and then each one above it. Empty where it is unknown.
std::vector<PciDevice> pci_path(const std::string& address);

struct LinkState {
  /// The slowest hop between the card and the CPU, as it runs at this moment.
  Link slowest;
  /// The best that the card can do. A width of 0 is unknown.
  Link card;
  /// The best that every port above the card can do, where they are visible.
  std::optional<Link> slot{};
  /// The address at the CPU's end of the slowest hop.
  std::string slowest_at{};
  /// The path has a Thunderbolt or USB4 tunnel, whose rate is unknown. The other fields leave it out.
  bool tunnelled = false;
  bool may_be_stale = false;
};

std::optional<LinkState> link_along(const std::vector<PciDevice>& path);
/// Idle links drop to generation 1, so call this during a transfer. Nothing where the system hides the link.
std::optional<LinkState> read_link(const std::string& address);
/// The CPUs and the NUMA node next to the device; empty where unknown.
std::vector<int> cpus_near(const std::string& address);
std::optional<int> numa_node_of(const std::string& address);
/// The CPU's port that the device hangs from, through any switches; empty where unknown.
std::string root_port_of(const std::string& address);
/// How an AMD card is divided, such as "SPX" or "CPX"; empty where it cannot be.
std::string compute_partition_of(const std::string& address);
/// The address without its function: "0000:3b:00". All parts of one card share it.
inline std::string pci_slot_of(const std::string& address) { return address.substr(0, address.rfind('.')); }
/// The addresses of NVIDIA, AMD and Intel display and accelerator devices, driven or not. Nothing where the bus
/// is hidden.
std::optional<std::vector<std::string>> graphics_cards();
/// Those of them that are cards of their own, and neither a part of the CPU nor a server's console.
std::vector<std::string> compute_cards();

}  // namespace hwlimits
