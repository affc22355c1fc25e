#pragma once

#include <cstddef>
#include <vector>

#include "result/figure.hpp"

namespace hwlimits {

/// The fewest samples whose range is a 95% interval for their median.
inline constexpr std::size_t min_samples = 6;

double median(std::vector<double> samples);

/// Intervals come from order statistics, so they assume no distribution. Where the samples are too few
/// for 95%, a median's interval is their range, and a percentile has none.
Figure median_of(const std::vector<double>& samples);
Figure percentile_of(const std::vector<double>& samples, int percent);
inline Figure p99_of(const std::vector<double>& samples) { return percentile_of(samples, 99); }

/// Gives the standard deviation that the median absolute residual implies, which a few outliers do not move.
double sigma_by_median_deviation(std::vector<double> residuals);

/// These two give the point beyond which that share of the distribution lies, on one side.
double sigmas_for_tail(double share);
double student_t_for_tail(double share, double degrees);
/// Gives the standard deviation of a standard normal distribution that is cut off at that point on both sides.
double sigma_of_truncated_normal(double cut);
/// Gives the chance of `hits` or more in so many trials.
double binomial_tail(std::size_t hits, std::size_t trials, double chance);

}  // namespace hwlimits
