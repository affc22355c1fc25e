#include "mpi/bisection.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>

#include "analysis/statistics.hpp"
#include "machine/clock.hpp"
#include "mpi/exchanges.hpp"
#include "support/error.hpp"

namespace hwlimits {
PairRate stream_for_a_while(Order order, Partner partner, const Messages& messages, double seconds) {
  const double deadline = now_seconds() + seconds;
  PairRate rate;
  double bytes = 0;
  double spent = 0;
  do {
    const Timing timing = exchange(order, partner, messages);
    const auto count = static_cast<double>(order.repeats * order.window);
    bytes += count * static_cast<double>(order.size);
    if (partner.leads) rate.all_bytes += (count + order.window) * static_cast<double>(order.size);
    spent += count * timing.seconds;
    rate.intact = rate.intact && timing.intact;
    // Long enough that the check between two calls, in which the pair is silent, hardly relieves the others.
    const double windows = (deadline - now_seconds()) / (timing.seconds * order.window);
    order.repeats = agree(static_cast<std::uint64_t>(std::clamp(windows, 0.0, 1e5)), partner);
  } while (order.repeats > 0);
  rate.bytes_per_second = partner.leads ? bytes / spent : 0;
  return rate;
}

Figure measure_bisection(const std::vector<int>& order, Bytes message_size, int window) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const std::size_t pairs = order.size() / 2;
  const auto position = static_cast<std::size_t>(std::find(order.begin(), order.end(), rank) - order.begin());
  const bool takes_part = position < 2 * pairs;
  const Messages messages(window * message_size);

  const auto one_way = [&](bool first_half_sends) {
    std::vector<double> samples;
    // The first one opens the connections.
    for (std::size_t sample = 0; sample <= min_samples; ++sample) {
      MPI_Barrier(MPI_COMM_WORLD);
      PairRate rate;
      if (takes_part) {
        const Partner partner{order[(position + pairs) % (2 * pairs)], (position < pairs) == first_half_sends};
        rate = stream_for_a_while({Exchange::stream, message_size, 1, window}, partner, messages, 0.05);
      }
      std::array sums{rate.bytes_per_second, rate.intact ? 0.0 : 1.0};
      MPI_Allreduce(MPI_IN_PLACE, sums.data(), 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
      if (sums[1] > 0) throw WrongOutput("a message across the cut arrived changed");
      if (sample > 0) samples.push_back(sums[0]);
    }
    return median_of(samples);
  };
  const Figure there = one_way(true);
  const Figure back = one_way(false);
  return there.value < back.value ? there : back;
}

}  // namespace hwlimits
