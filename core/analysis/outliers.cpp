#include "analysis/outliers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/distributions.hpp"
#include "analysis/statistics.hpp"

namespace hwlimits {
namespace {

/// The chance that a fleet with normal noise has a healthy figure beyond the threshold, at most.
constexpr double false_alarm = 0.02;
/// Where a 15% slowdown under 2% noise is missed as rarely as a healthy figure among thousands is blamed.
constexpr double least_sigmas = 4.8;

double sigmas_for(std::size_t peers, std::size_t comparisons) {
  const double z =
      std::max(2.0, sigmas_for_tail(false_alarm / static_cast<double>(std::max<std::size_t>(1, comparisons))));
  // Student's t to first order: few peers give a poor estimate of the spread.
  return std::max(least_sigmas, z * (1 + (z * z + 1) / (3.2 * static_cast<double>(peers))));
}

}  // namespace

void Readings::add(const Figure& figure, Better better) {
  const auto is_better = [&](double a, double b) { return better == Better::lower ? a < b : a > b; };
  const double end = (better == Better::lower ? figure.low : figure.high).value_or(figure.value);
  if (count == 0 || is_better(figure.value, best)) best = figure.value;
  if (count == 0 || is_better(worst, figure.value)) worst = figure.value;
  if (count == 0 || is_better(end, optimistic)) optimistic = end;
  ++count;
}

double Norm::shortfall(double value) const {
  return better == Better::lower ? value / typical - 1 : 1 - value / typical;
}

bool Norm::is_slow(const Readings& readings) const {
  return shortfall(readings.worst) > threshold && shortfall(readings.optimistic) > threshold / 2;
}

Norm norm_of(std::vector<double> values, Better better, std::size_t comparisons, double least_shortfall) {
  // As costs in order, so that lower is better and the input's order cannot change a sum.
  const double sign = better == Better::lower ? 1 : -1;
  for (double& value : values) value *= sign;
  std::sort(values.begin(), values.end());
  // Faults lie on one side, so the better half is healthy even when half of all are slow.
  double centre = values[(values.size() - 1) / 2];
  double sigma = (centre - values[(values.size() - 1) / 4]) / 0.6745;

  // That only finds the healthy bulk, whose own deviation is a far steadier estimate.
  for (int round = 0; round < 4; ++round) {
    const double reach = std::max(3 * sigma, least_shortfall * std::abs(centre));
    const std::vector bulk(std::lower_bound(values.begin(), values.end(), centre - reach),
                           std::upper_bound(values.begin(), values.end(), centre + reach));
    if (bulk.size() < 2) break;
    centre = median(bulk);
    const double squares = std::accumulate(bulk.begin(), bulk.end(), 0.0, [&](double sum, double value) {
      return sum + (value - centre) * (value - centre);
    });
    // Cutting a normal distribution at three deviations narrows it by this much.
    sigma = std::sqrt(squares / static_cast<double>(bulk.size() - 1)) / 0.9866;
  }
  const double spread = sigma / std::abs(centre);
  const double floor = least_shortfall * (1 + std::min(1.0, 30 / static_cast<double>(values.size())));
  const double threshold = std::max(floor, sigmas_for(values.size(), comparisons) * spread);
  // A rate cannot fall by more than all of it, so a wide spread becomes the same factor as it would for a time.
  return {sign * centre, spread, better == Better::higher && threshold > 0.5 ? 1 - 0.25 / threshold : threshold,
          better};
}

}  // namespace hwlimits
