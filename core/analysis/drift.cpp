// The allowances come from repeated runs on a shared virtual machine; docs/figures.md has how well they hold.
#include "analysis/drift.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/statistics.hpp"

namespace hwlimits {
namespace {

bool is_virtual(const Result& result) { return result.fact_text("machine.virtual") == "yes"; }

/// For hardware that no other guest shares.
constexpr double unshared_drift = 0.08;

}  // namespace

bool spans_passes(const Metric& metric) { return number_in(metric.conditions, "passes") >= 2; }
bool is_shared(const Metric& metric, const Result& result) { return is_virtual(result) && metric.on == host; }

double usual_drift(const Metric& metric, Scatter kind, const Result& result) {
  if (metric.figure.statistic == "exact") return 0;
  // Wide enough that none of some forty figures passes it by chance, when each moves by 2% from run to run.
  if (!is_shared(metric, result)) return spans_passes(metric) ? unshared_drift / 2 : unshared_drift;
  // These depend on where the hypervisor puts the virtual CPUs and their pages that minute, and beside whom.
  const bool of_placement = kind == Scatter::placement || metric.figure.statistic == "estimate" ||
                            text_in(metric.conditions, "placement") == "same-node";
  if (of_placement) return 2;
  return spans_passes(metric) && kind != Scatter::storage ? 0.1 : 0.14;
}

bool is_same_guest(const Result& a, const Result& b) {
  return is_virtual(a) && is_virtual(b) && a.fact_text("cpu.model") == b.fact_text("cpu.model") &&
         a.fact_number("cpu.cores") == b.fact_number("cpu.cores");
}

double scatter_of(std::vector<double> gains) {
  constexpr std::size_t fewest = 8;
  constexpr double calm = 0.035;
  if (gains.size() < fewest) return 0;
  const double common = median(gains);
  for (double& gain : gains) gain = std::abs(gain - common);
  const double deviation = 1.4826 * median(gains);
  return std::sqrt(std::max(0.0, deviation * deviation - calm * calm));
}

double drift_from_scatter(const Metric& metric, Scatter kind, double scatter) {
  if (metric.figure.statistic == "exact" || metric.on != host || spans_passes(metric)) return 0;
  // The tails are far heavier than a normal distribution's, and heavier the more guests share the part.
  if (kind == Scatter::steady) return 2 * scatter;
  return (kind == Scatter::storage ? 9 : 6) * scatter;
}

}  // namespace hwlimits
