// What sysfs says about a PCI device. Addresses look like "0000:3b:00.0".
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/pcie_link.hpp"

namespace hwlimits {

struct LinkState {
  /// The slowest hop between the card and the CPU, as it runs at this moment.
  Link slowest;
  /// The best that the card can do.
  Link card;
  /// The best that every port above the card can do, where they are visible.
  std::optional<Link> slot{};
  /// The address at the CPU's end of the slowest hop.
  std::string slowest_at{};
};

/// Idle links drop to generation 1, so call this during a transfer. Nothing where sysfs hides the link.
std::optional<LinkState> read_link(const std::string& address);
/// The CPUs and the NUMA node next to the device; empty where unknown.
std::vector<int> cpus_near(const std::string& address);
std::optional<int> numa_node_of(const std::string& address);
/// The addresses of NVIDIA, AMD and Intel display and accelerator devices, driven or not. Nothing where the bus
/// is hidden.
std::optional<std::vector<std::string>> graphics_cards();

}  // namespace hwlimits
