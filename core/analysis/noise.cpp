#include "analysis/noise.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/ceilings.hpp"
#include "analysis/statistics.hpp"

namespace hwlimits {
namespace {

/// Two hardware threads share a core about evenly. It stands in where a result names a disturbance without its
/// size.
constexpr double unknown_loss = 0.5;

/// As a share of the speed, by the probes around the figure's own samples.
double lost_to_neighbours(const Metric& metric, const MetricSpec& spec, double common_slots) {
  if (!metric.conditions.contains("disturbed")) return 0;
  const double time = number_in(metric.conditions, "lost_time").value_or(0);
  // Where memory is the limit, the core has instruction slots to spare.
  if (spec.scatter != Scatter::core) return time;
  const double slots = number_in(metric.conditions, "lost_slots").value_or(unknown_loss);
  return 1 - (1 - time) * (1 - slots) / (1 - common_slots);
}

/// The same by the system's counters, in a run that they called noisy.
double lost_to_other_programs(const Metric& metric, const Result& result) {
  // The figure comes from the calmest moments, and in some of those no other program ran.
  if (metric.conditions.contains("ran_alone")) return 0;
  const Finding* noisy = result.finding("machine.noisy");
  if (noisy == nullptr) return 0;
  double lost = std::max(number_in(noisy->evidence, "other_load").value_or(0),
                         number_in(noisy->evidence, "throttled").value_or(0));
  if (lost == 0) return unknown_loss;
  for (const auto& run : result.benchmarks) {
    if (run.id == metric.benchmark) lost = std::max({lost, run.other_load.value_or(0), run.throttled.value_or(0)});
  }
  return lost;
}

}  // namespace

Margins margins_of(const Figure& figure) {
  if (figure.value <= 0) return {};
  // An interval may reach down to zero, which has no logarithm.
  const double low = std::max(figure.low.value_or(figure.value), figure.value / 100);
  return {std::log(figure.value / low), std::log(figure.high.value_or(figure.value) / figure.value)};
}

Figure with_margins(Figure figure, Margins margins) {
  figure.low = figure.value * std::exp(-margins.below);
  figure.high = figure.value * std::exp(margins.above);
  return figure;
}

double lost_slots(const Metric& metric) {
  return std::clamp(number_in(metric.conditions, "lost_slots").value_or(0), 0.0, 0.99);
}

Figure allowing_for_disturbance(const Metric& metric, const MetricSpec& spec, const Result& result,
                                double common_slots) {
  const double lost =
      std::max(lost_to_neighbours(metric, spec, common_slots), lost_to_other_programs(metric, result));
  if (lost <= 0 || metric.figure.statistic == "exact" || metric.better == Better::neither) return metric.figure;
  Margins margins = margins_of(metric.figure);
  (metric.better == Better::higher ? margins.above : margins.below) -= std::log(1 - std::min(lost, 0.99));
  return with_margins(metric.figure, margins);
}

bool is_single_pass(const Metric& metric) {
  return metric.figure.statistic != "exact" && number_in(metric.conditions, "passes").value_or(1) < 2;
}

double drift_among(std::vector<double> gains) {
  // With fewer, the figures of one changed part would be half of all.
  constexpr std::size_t fewest = 8;
  if (gains.size() < fewest) return 0;
  const double common = median(gains);
  for (double& gain : gains) gain = std::abs(gain - common);
  // Drift has heavy tails. In an exponential tail, each further median deviation halves the share that lies beyond,
  // so six leave under 2%.
  return 6 * median(gains);
}

double unrest_in(const Result& result) {
  std::vector<double> gaps;
  for (const auto& metric : result.metrics) {
    if (metric.on != host || metric.figure.statistic != ceiling_statistic || !(metric.figure.typical > 0)) continue;
    const double gap = std::log(metric.figure.value / metric.figure.typical.value_or(1));
    if (std::isfinite(gap)) gaps.push_back(metric.better == Better::lower ? -gap : gap);
  }
  return gaps.empty() ? 0 : std::max(0.0, median(gaps));
}

Figure ratio_of(const Figure& a, const Figure& b, double drift) {
  const Margins top = margins_of(a);
  const Margins bottom = margins_of(b);
  return with_margins({.value = a.value / b.value},
                      {std::hypot(top.below, bottom.above, drift), std::hypot(top.above, bottom.below, drift)});
}

bool clearly_exceeds(const Figure& a, const Figure& b, double factor) { return ratio_of(a, b).low > factor; }

}  // namespace hwlimits
