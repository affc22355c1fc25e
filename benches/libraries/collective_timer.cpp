#include "libraries/collective_timer.hpp"

namespace hwlimits {
namespace {

/// As nccl-tests defines it: the share of the array that each rank must send, and receive, in a ring. So the figure
/// can be held against one card's links, whatever the number of ranks.
double bus_factor(Collective collective, int ranks) {
  const double others = static_cast<double>(ranks - 1) / ranks;
  return collective == Collective::allreduce ? 2 * others : others;
}

/// Each rank's part starts on 16 bytes, which the library's fastest copies need. 0 where the size is too small.
Bytes usable_size(Collective collective, Bytes size, int ranks) {
  const Bytes unit = collective == Collective::allreduce ? sizeof(float) : Bytes{16} * ranks;
  return size / unit * unit;
}

}  // namespace

CollectiveTimer::CollectiveTimer(const Lab& lab, Communicator& communicator, InEveryProcess in_every_process)
    : lab_(lab), communicator_(communicator), in_every_process_(std::move(in_every_process)) {}

double CollectiveTimer::seconds(CollectiveCall call, std::uint64_t repeats) const {
  try {
    return in_every_process_([&] { return communicator_.seconds(call, repeats); });
  } catch (const Error&) {
    communicator_.abort();
    throw;
  }
}

/// Every choice follows from times that all processes share, so they make the same calls.
std::vector<double> CollectiveTimer::verified_samples(CollectiveCall call, std::size_t count,
                                                      double sample_seconds) const {
  // The library connects the ranks when it first needs an algorithm.
  seconds(call, 1);
  const double once = seconds(call, 1);
  const auto repeats =
      static_cast<std::uint64_t>(std::clamp(lab_.sample_seconds(sample_seconds) / once, 1.0, 200.0));
  in_every_process_([&] {
    communicator_.spoil(call);
    return 0;
  });
  std::vector<double> samples(count);
  for (double& sample : samples) sample = seconds(call, repeats) / static_cast<double>(repeats);
  in_every_process_([&] {
    communicator_.verify(call);
    return 0;
  });
  return samples;
}

Point CollectiveTimer::bandwidth(CollectiveCall call, const std::vector<double>& seconds) const {
  const auto size = static_cast<double>(call.size);
  std::vector<double> rates = seconds;
  for (double& rate : rates) rate = size * bus_factor(call.collective, communicator_.ranks()) / rate;
  return {size, median_of(rates)};
}

Figure CollectiveTimer::latency() const {
  return median_of(verified_samples({Collective::allreduce, 8}, lab_.samples(), 10e-3));
}

std::vector<Point> CollectiveTimer::sweep(Collective collective, Bytes first_size, unsigned step) const {
  // A call of this length hides its start, and 8 GiB among eight H100s takes about 30 ms.
  const double long_enough = lab_.by_effort(5e-3, 20e-3, 100e-3);
  std::vector<Point> points;
  CollectiveCall call{collective, 0};
  for (Bytes size = first_size; size <= communicator_.capacity(); size *= step) {
    call.size = usable_size(collective, size, communicator_.ranks());
    if (call.size == 0) continue;
    const auto samples = verified_samples(call, lab_.point_samples(), 2e-3);
    points.push_back(bandwidth(call, samples));
    // Among very many ranks, or with a stall, a small call is slow too.
    const bool still_rises =
        points.size() < 2 || points.back().figure.value > 1.3 * points[points.size() - 2].figure.value;
    const bool has_ended = median(samples) >= long_enough && size >= MiB && !still_rises;
    if (has_ended || median(samples) >= 1) break;
  }
  if (points.empty()) throw Skip("the buffers are too small for {} ranks", communicator_.ranks());
  points.back() = bandwidth(call, verified_samples(call, lab_.samples(), 10e-3));
  return points;
}

Bytes largest_collective(const Lab& lab) { return lab.by_effort(1 * GiB, 8 * GiB, 8 * GiB); }

void record_sweep(Lab& lab, const MetricSpec& metric, CurveId curve, const std::vector<Point>& points,
                  Fields conditions) {
  lab.record({.id = curve,
              .label = metric.label + " against the array's size",
              .x_unit = unit::bytes,
              .unit = unit::bandwidth,
              .conditions = conditions,
              .points = points});
  conditions["size"] = static_cast<Bytes>(points.back().x);
  lab.record(metric.id, points.back().figure, std::move(conditions));
}

}  // namespace hwlimits
