// Which cores are alike, and the order in which threads take them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "machine/topology.hpp"

namespace hwlimits {

/// What the OS says of a core's design, beside its caches.
struct CoreTraits {
  /// hwloc's order of speed, or -1. It also parts cores of one design by their top clock.
  int rank = -1;
  /// Such as "IntelAtom".
  std::string type{};
  /// Linux's measure of speed, up to 1024, or 0.
  std::int64_t capacity = 0;
};

/// Sets each CPU's kind. `traits` has one entry for each.
void assign_kinds(Cpus& cpus, const std::vector<CoreTraits>& traits);

/// Puts the CPUs in the order of Topology::cpus.
void sort_for_threads(Cpus& cpus);

}  // namespace hwlimits
