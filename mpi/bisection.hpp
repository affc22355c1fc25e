// All pairs across a cut at once. One pair at a time never fills an uplink; this does.
#pragma once

#include <vector>

#include "mpi/exchanges.hpp"
#include "result/figure.hpp"

namespace hwlimits {

struct PairRate {
  /// Only the leader has these. The second includes the windows that were not timed.
  double bytes_per_second = 0;
  double all_bytes = 0;
  bool intact = true;
};

/// All pairs stop at the same time. With equal work, the fast ones would leave the fabric to the slow.
PairRate stream_for_a_while(Order order, Partner partner, const Messages& messages, double seconds);

/// Every rank calls it with the same `order` of ranks, whose first half is paired with the second. Returns the sum
/// of all pairs' rates in the slower direction. Throws Error on every rank when a payload arrived changed.
Figure measure_bisection(const std::vector<int>& order, Bytes message_size, int window);

}  // namespace hwlimits
