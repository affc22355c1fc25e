// What a burn-in has seen so far.
#pragma once

#include <map>

#include "analysis/time_series.hpp"
#include "protocol/reading.hpp"

namespace hwlimits {

class BurnRecord {
 public:
  explicit BurnRecord(const Result& inventory);

  /// From a worker or a sensor, at that time since the start.
  void take(const LiveReading& reading, double seconds);
  /// The curves and facts burn.*.
  void add_to(Result& result) const;

  /// Such as "CPU 1.2 TFLOP/s, 71 °C; 8 GPUs 412 TFLOP/s, 66 °C; no errors".
  std::string status() const;
  /// The CPUs and cards that have given a wrong answer.
  std::vector<Place> places_at_fault() const;

 private:
  /// A place, and a reading's key.
  using Key = std::pair<Place, std::string>;

  /// OpenCL devices that are CPUs, which must not pass for GPUs.
  std::vector<Place> cpu_devices_;
  std::map<Key, TimeSeries> series_;
  std::map<Key, double> totals_;
};

/// A stopwatch's "4:05" or "12:00:30".
std::string stopwatch_text(double seconds);

}  // namespace hwlimits
