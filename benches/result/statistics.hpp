#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace hwlimits {

/// The fewest samples whose range is a 95% interval for their median.
inline constexpr std::size_t min_samples = 6;

/// A value and what is known of its uncertainty.
struct Figure {
  double value = 0;
  std::optional<double> low{};
  std::optional<double> high{};
  std::string statistic = "median";
  std::vector<double> samples{};
  /// Most samples were disturbed despite retakes. A metric keeps this among its conditions.
  bool disturbed = false;

  /// Half the interval's width as a share of the value; 0 without an interval.
  double spread() const;
  bool operator==(const Figure&) const = default;
};

double median(std::vector<double> samples);

/// Intervals come from order statistics, so they assume no distribution. They are absent where the samples
/// are too few for 95%.
Figure median_of(const std::vector<double>& samples);
Figure percentile_of(const std::vector<double>& samples, int percent);
inline Figure p99_of(const std::vector<double>& samples) { return percentile_of(samples, 99); }
Figure exactly(double value);
Figure bracketed(double low, double value, double high);

}  // namespace hwlimits
