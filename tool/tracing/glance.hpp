// Follows a sample through the next few iterations of its loop. So it needs no symbols and no graph of branches,
// and it sees through calls.
#pragma once

#include "tracing/emulator.hpp"

namespace hwlimits::tracing {

/// Prefetchers follow steps of up to about this size. A longer one is a jump.
inline constexpr std::int64_t longest_stride = 1024;

/// One access of one instruction.
struct Operand {
  Site* site = nullptr;
  std::size_t place = 0;

  const Access& access() const { return site->instruction.accesses[place]; }
  auto operator<=>(const Operand&) const = default;
};

/// Where an operand went from one execution to the next.
struct Walk {
  Operand operand;
  /// Absent where its address is not followed, as for a vector of indices.
  std::optional<Address> first{};
  Address last = 0;
  int steps = 0;
  std::int64_t longest_step = 0;

  bool is_fixed() const { return first && steps > 0 && longest_step == 0; }
  bool jumps() const { return longest_step > longest_stride; }
  bool is_sequential() const { return longest_step > 0 && !jumps(); }
  double stride() const { return static_cast<double>(static_cast<std::int64_t>(last - *first)) / steps; }
};

struct Glance {
  /// From the sample's instruction until it comes again; empty if it did not.
  std::vector<Site*> iteration{};
  /// Every iteration took the same path, and no guess chose it.
  bool is_regular = false;
  /// The loop stores nothing and at most counts its turns, so only another thread can end it.
  bool is_idle = false;
  /// Of the operands that are not local, in the order of their first use.
  std::vector<Walk> walks{};
};

Glance glance_from(const std::shared_ptr<const AddressSpace>& space, const Reader& read,
                   const ThreadSample& sample);

/// What some instructions add up to.
struct Work {
  double flops = 0;
  double accessed_bytes = 0;
  bool has_uncounted = false;
  /// FLOP by the precision's and the vector's bits.
  std::map<std::pair<int, int>, double> kinds{};

  void add(const Instruction& instruction, double times = 1);
  bool has_arithmetic() const { return flops > 0 || has_uncounted; }
};

Work work_of(const std::vector<Site*>& sites);

}  // namespace hwlimits::tracing
