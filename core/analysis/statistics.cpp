#include "analysis/statistics.hpp"

#include <algorithm>
#include <cmath>

#include <numeric>
#include "support/error.hpp"

namespace hwlimits {
namespace {

/// More raw samples than this would swell the result file for no reader's gain.
constexpr std::size_t max_kept_samples = 256;

/// The largest rank r for which fewer than r of `count` samples lie below the quantile at most 2.5% of the time.
std::size_t tail_rank(std::size_t count, double quantile) {
  const auto is_rare = [&](std::size_t rank) { return 1 - binomial_tail(rank + 1, count, quantile) <= 0.025; };
  std::vector<std::size_t> ranks(count);
  std::iota(ranks.begin(), ranks.end(), 0);
  return std::ranges::partition_point(ranks, is_rare) - ranks.begin();
}

double interpolate(const std::vector<double>& sorted, double quantile) {
  if (sorted.empty()) throw Error("a statistic needs at least one sample");
  const double position = quantile * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], position - std::floor(position));
}

Figure quantile_of(const std::vector<double>& samples, double quantile, const std::string& statistic) {
  if (!std::all_of(samples.begin(), samples.end(), [](double sample) { return std::isfinite(sample); })) {
    throw Error("a sample is not a finite number: the clock did not advance");
  }
  auto sorted = samples;
  std::sort(sorted.begin(), sorted.end());
  Figure figure{.value = interpolate(sorted, quantile), .statistic = statistic};
  const std::size_t from_bottom = tail_rank(sorted.size(), quantile);
  const std::size_t from_top = tail_rank(sorted.size(), 1 - quantile);
  if (from_bottom > 0 && from_top > 0) {
    figure.low = sorted[from_bottom - 1];
    figure.high = sorted[sorted.size() - from_top];
  }
  if (samples.size() <= max_kept_samples) figure.samples = samples;
  return figure;
}

}  // namespace

double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return interpolate(samples, 0.5);
}

Figure median_of(const std::vector<double>& samples) {
  Figure figure = quantile_of(samples, 0.5, "median");
  if (figure.low || samples.size() < 2) return figure;
  figure.low = std::ranges::min(samples);
  figure.high = std::ranges::max(samples);
  return figure;
}

Figure percentile_of(const std::vector<double>& samples, int percent) {
  return quantile_of(samples, percent / 100.0, fmt::format("p{}", percent));
}

double sigma_by_median_deviation(std::vector<double> residuals) {
  for (double& residual : residuals) residual = std::abs(residual);
  return median(residuals) / sigmas_for_tail(0.25);
}

}  // namespace hwlimits
