#pragma once

#include <vector>

#include "machine/topology.hpp"
#include "support/text.hpp"

namespace hwlimits {

/// The samples of pairs of cores. On two sockets just over half the pairs are far, so one median over all would be
/// the fastest far pair, which stands for neither kind.
struct PairSamples {
  std::vector<double> within;
  std::vector<double> across;

  void add(const Cpu& first, const Cpu& second, const std::vector<double>& samples) {
    append(first.package == second.package ? within : across, samples);
  }
  /// Some hypervisors show each core as a socket.
  const std::vector<double>& headline() const { return within.empty() ? across : within; }
};

}  // namespace hwlimits
