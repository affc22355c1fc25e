// The timed kernels. Both ranks of a pair, or all ranks for a collective, call one with the same order.
#pragma once

#include <cstdint>
#include <vector>

#include "mpi/messages.hpp"

namespace hwlimits {

enum class Exchange {
  /// Round trips. Each rank sends one unchanged buffer and receives into another, as OSU's and Intel's do.
  ping_pong,
  /// Each rank sends back the buffer that it received, so the data has always just been written.
  echo,
  /// Each message arrives in a buffer from malloc, which is then freed.
  allocating,
  /// Each message has the next part of the whole buffer, so no cache holds it.
  rotating,
  /// A control without MPI: memcpy of the same size.
  local_copy,
  /// Windows of nonblocking sends, each acknowledged.
  stream,
  duplex,
  /// One send whose receive is held back. `waited` says whether it could not complete meanwhile.
  late_receive,
  allreduce,
  barrier,
  stop
};

struct Order {
  Exchange exchange = Exchange::stop;
  Bytes size = 0;
  std::uint64_t repeats = 1;
  /// Messages in flight, each with its own part of the buffer.
  int window = 1;
};

struct Timing {
  /// For one message one way, or one collective.
  double seconds = 0;
  /// Each round trip, halved.
  std::vector<double> trips{};
  /// This rank's page faults for each repeat.
  double faults = 0;
  bool waited = false;
  bool intact = true;
};

struct Partner {
  int rank;
  /// One of the two sends first, and only its times count.
  bool leads;
};

inline bool is_collective(Exchange exchange) {
  return exchange == Exchange::allreduce || exchange == Exchange::barrier;
}

/// `intact` covers what every rank received.
Timing exchange(const Order& order, Partner partner, const Messages& messages);
Timing exchange_among_all(const Order& order);

/// Returns once both have called it, and leaves the CPU idle until then.
void meet(int rank);
void swap_bytes(const void* own, void* other, int size, Partner partner);

template <class Plain>
Plain swap_with(Partner partner, Plain own) {
  Plain other{};
  swap_bytes(&own, &other, sizeof own, partner);
  return other;
}

/// The leader's value, on both.
template <class Plain>
Plain agree(Plain value, Partner partner) {
  const Plain other = swap_with(partner, value);
  return partner.leads ? value : other;
}

}  // namespace hwlimits
