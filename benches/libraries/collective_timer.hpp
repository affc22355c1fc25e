// Times collectives, in one process or in several that all make the same calls.
#pragma once

#include "libraries/communicator.hpp"

namespace hwlimits {

/// Runs the work in every process, and gives each the largest of their results. What one throws, all throw.
using InEveryProcess = std::function<double(const std::function<double()>& work)>;

class CollectiveTimer {
 public:
  CollectiveTimer(
      const Lab& lab, Communicator& communicator,
      InEveryProcess in_every_process = [](const auto& work) { return work(); });

  /// Seconds for an all-reduce of 8 bytes.
  Figure latency() const;
  /// Bus bandwidth against the size, which grows by `step` while a call stays short and the buffers hold it. The
  /// last point has a metric's number of samples.
  std::vector<Point> sweep(Collective collective, Bytes first_size = 8, unsigned step = 2) const;

 private:
  double seconds(CollectiveCall call, std::uint64_t repeats) const;
  std::vector<double> verified_samples(CollectiveCall call, std::size_t count, double sample_seconds) const;
  Point bandwidth(CollectiveCall call, const std::vector<double>& seconds) const;

  const Lab& lab_;
  Communicator& communicator_;
  InEveryProcess in_every_process_;
};

/// The largest array that a sweep of this effort asks for.
Bytes largest_collective(const Lab& lab);
/// Records the sweep as the curve that the metric's id starts with, and its last point as the metric.
void record_sweep(Lab& lab, const MetricSpec& metric, CurveId curve, const std::vector<Point>& points,
                  Fields conditions);

}  // namespace hwlimits
