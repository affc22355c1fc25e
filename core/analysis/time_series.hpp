#pragma once

#include <utility>
#include <vector>

#include "result/result.hpp"

namespace hwlimits {

/// Appends a span of time. Where there are `most` already, neighbours first merge, and it returns true. So a run of
/// any length takes the same memory.
template <class Span>
bool append_merging(std::vector<Span>& spans, const Span& span, std::size_t most) {
  const bool is_full = spans.size() == most;
  for (std::size_t i = 0; is_full && i < most / 2; ++i) {
    Span both = spans[2 * i];
    both += spans[2 * i + 1];
    spans[i] = std::move(both);
  }
  if (is_full) spans.resize(most / 2);
  spans.push_back(span);
  return is_full;
}

/// A quantity against time.
class TimeSeries {
 public:
  static constexpr std::size_t most_points = 240;

  void add(double seconds, double value);
  /// Each is a mean, with the least and the most of its readings as its interval.
  std::vector<Point> points() const;
  double latest() const { return latest_; }

 private:
  struct Span {
    std::size_t readings;
    double sum_of_seconds;
    double sum;
    double least;
    double most;

    void operator+=(const Span& other);
  };

  std::vector<Span> spans_;
  std::size_t readings_a_point_ = 1;
  double latest_ = 0;
};

std::vector<double> values_of(const std::vector<Point>& points);

inline constexpr std::size_t fewest_points_for_a_trend = 8;

/// Gives the median of a series' first few values, and that of its last quarter with an interval. A turbo allowance
/// can end within seconds, so the start is short.
std::pair<double, Figure> start_and_end_of(const std::vector<double>& values);

}  // namespace hwlimits
