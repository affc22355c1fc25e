#include "analysis/time_series.hpp"

#include <algorithm>

#include "analysis/statistics.hpp"

namespace hwlimits {

void TimeSeries::Span::operator+=(const Span& other) {
  readings += other.readings;
  sum_of_seconds += other.sum_of_seconds;
  sum += other.sum;
  least = std::min(least, other.least);
  most = std::max(most, other.most);
}

void TimeSeries::add(double seconds, double value) {
  latest_ = value;
  const Span reading{1, seconds, value, value, value};
  if (!spans_.empty() && spans_.back().readings < readings_a_point_) return spans_.back() += reading;
  if (append_merging(spans_, reading, most_points)) readings_a_point_ *= 2;
}

std::vector<Point> TimeSeries::points() const {
  std::vector<Point> points;
  for (const auto& span : spans_) {
    const auto readings = static_cast<double>(span.readings);
    const double mean = std::clamp(span.sum / readings, span.least, span.most);
    points.push_back({span.sum_of_seconds / readings, {.value = mean, .low = span.least, .high = span.most}});
  }
  return points;
}

std::vector<double> values_of(const std::vector<Point>& points) {
  std::vector<double> values;
  for (const auto& point : points) values.push_back(point.figure.value);
  return values;
}

std::pair<double, Figure> start_and_end_of(const std::vector<double>& values) {
  const std::ptrdiff_t quarter = (std::ssize(values) + 3) / 4;
  return {median({values.begin(), values.begin() + std::min<std::ptrdiff_t>(quarter, 5)}),
          median_of({values.end() - quarter, values.end()})};
}

}  // namespace hwlimits
