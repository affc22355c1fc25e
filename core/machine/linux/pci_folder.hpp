#pragma once

#include <string>

#include "machine/files.hpp"

namespace hwlimits {

/// The device's folder in sysfs. Some drivers give a card's partitions function numbers that exist only in their
/// own lists, and these get the card's folder.
Path pci_folder(const std::string& address);

}  // namespace hwlimits
