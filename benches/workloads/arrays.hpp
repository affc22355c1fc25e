// Arrays that many threads fill side by side, and that fewer may then stream. One core alone would take seconds to
// fill four times a large L3.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "machine/topology.hpp"
#include "workloads/slice.hpp"

namespace hwlimits {

/// For each reader, the indices of the owners whose slices it streams, up to `most`: those of its own core first,
/// then others of its NUMA node.
std::vector<std::vector<std::size_t>> share_out(const Cpus& owners, const Cpus& readers, std::size_t most);

class Arrays {
 public:
  /// Each owner first touches a slice. `size` is that of one array, over all slices together.
  Arrays(Cpus owners, Bytes size, bool writable, std::optional<int> numa_node = {});

  /// Whether the readers' NUMA nodes hold `size` of each array for them.
  bool can_lend(const Cpus& readers, Bytes size) const;
  /// Each reader's slices. Those that come from another core are dropped from the caches first.
  std::vector<std::vector<Slice*>> lend(const Cpus& readers, Bytes size);

 private:
  std::vector<std::vector<std::size_t>> shares_for(const Cpus& readers, Bytes size) const;

  Cpus owners_;
  std::vector<std::unique_ptr<Slice>> slices_;
};

}  // namespace hwlimits
