// How large a buffer must be to measure RAM and not a cache.
#pragma once

#include <algorithm>
#include <set>

#include "harness/benchmark.hpp"

namespace hwlimits {

struct WorkingSet {
  Bytes size;
  /// The memory limit allowed less than the definition asks for.
  bool cut_short;

  Fields conditions() const {
    Fields fields{{"working_set", size}};
    if (cut_short) fields["short_working_set"] = true;
    return fields;
  }
};

/// Where `copies` buffers of that size must fit the budget, with room for each of the `threads` to round up.
inline WorkingSet fit_working_set(const Lab& lab, Bytes cache, double copies, std::size_t threads) {
  const Bytes room = lab.memory_budget - std::min(lab.memory_budget, lab.memory_budget / 50 + 2 * MiB * threads);
  const Bytes wanted = std::max(256 * MiB, 4 * cache);
  const Bytes size = std::min(wanted, static_cast<Bytes>(static_cast<double>(room) / copies)) / MiB * MiB;
  if (size < 8 * MiB || size <= cache) {
    throw Skip("the memory limit allows buffers of only {}, which would measure a cache", format_bytes(size));
  }
  return {size, size < wanted / MiB * MiB};
}

/// A chain's list of nodes takes a sixteenth of its size again.
inline constexpr double chain_copies = 1.07;

inline WorkingSet chain_working_set(const Lab& lab, const Cpu& cpu, double copies = chain_copies) {
  return fit_working_set(lab, cpu.last_cache().size, copies, 1);
}

/// An L3 that excludes the L2 caches adds to them, so both count.
inline WorkingSet stream_working_set(const Lab& lab, const Cpus& cpus, double copies) {
  Bytes cache = last_cache_total(cpus);
  std::set<int> counted;
  for (const auto& cpu : cpus) {
    if (cpu.caches[2].size > 0 && counted.insert(cpu.caches[1].instance).second) cache += cpu.caches[1].size;
  }
  return fit_working_set(lab, cache, copies, cpus.size());
}

inline Bytes scaled(Bytes size, double copies) { return static_cast<Bytes>(static_cast<double>(size) * copies); }
inline double in_gib(Bytes size) { return static_cast<double>(size) / GiB; }

}  // namespace hwlimits
