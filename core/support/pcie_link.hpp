#pragma once

#include <array>

namespace hwlimits {

/// GT/s of each generation, and the share that line encoding leaves (PCI Express base specifications).
inline constexpr std::array<double, 7> pcie_transfer_rates{2.5, 5, 8, 16, 32, 64, 128};
inline constexpr std::array<double, 7> pcie_encodings{0.8,        0.8,        128. / 130, 128. / 130,
                                                      128. / 130, 242. / 256, 242. / 256};

struct Link {
  int generation = 0;
  int width = 0;

  /// Bytes a second one way after line encoding, before packet headers.
  double encoded_rate() const {
    return pcie_transfer_rates.at(generation - 1) * 1e9 / 8 * pcie_encodings.at(generation - 1) * width;
  }
  bool operator==(const Link&) const = default;
};

}  // namespace hwlimits
