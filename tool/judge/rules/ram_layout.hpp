// How a machine's memory is built, and how much of its peak some of the cores can draw.
#pragma once

#include <optional>

#include "judge/rules/examination.hpp"

namespace hwlimits {

inline constexpr double bytes_a_transfer = 8;

/// What the system says of the memory, completed from the table of parts.
struct RamLayout {
  explicit RamLayout(const Examination& exam);

  std::optional<double> speed;
  std::optional<double> filled;
  std::optional<double> present;
  double sockets = 1;
  CpuPart part{};
  /// The firmware has more channels than the CPU, or fewer transfers than were measured.
  bool is_contradicted = false;
  /// Where it is not, part of the memory may be served by one channel a socket.
  bool is_even = true;
  /// A PC's owner may have put both modules in one channel, and the slots' names do not tell.
  bool may_share_channel = false;
};

/// The share of the machine's cores that took part. They get at least that share of its bandwidth.
double share_of_cores(const Part& host, const RamLayout& ram, double cores);
/// What so many cores surely draw from memory that is fast enough: half of what each gets alone.
double reach_of_cores(const Part& host, const RamLayout& ram, double cores);
/// The peak of the links from AMD's dies to the memory. It is infinite for other CPUs.
double peak_of_dies(const Part& host, const RamLayout& ram, double cores, double speed);

}  // namespace hwlimits
