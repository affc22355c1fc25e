#include "analysis/dips.hpp"

#include <algorithm>
#include <cmath>

namespace hwlimits {
namespace {

/// The share of healthy fleets whose deepest dip may pass for a fault, if the tail is as modelled. Other tails give
/// more, which scripts/fleet-rates counts.
constexpr double false_fleets = 0.02;
/// So many of the deepest dips give the tail's scale, to within a third. Under three tell nothing of it.
constexpr std::ptrdiff_t most_peaks = 10;
constexpr std::ptrdiff_t fewest_dips = 3;
/// With so many, the peaks are a third of all dips or less, and lie far enough out to show a heavy tail.
constexpr std::ptrdiff_t dips_for_a_power_law = 3 * most_peaks;
/// A dip of this share of a loss counts as about as deep, which smooths a count of few.
constexpr double about_as_deep = 0.8;

/// On this scale a loss has no upper end, and twice as deep means the same at any depth.
double depth_of(double loss) { return -std::log1p(-loss); }
double loss_at(double depth) { return -std::expm1(-depth); }

/// This is the peaks-over-threshold method with an exponential tail, whose scale is the peaks' mean excess. In such
/// a tail the gap between the deepest dip and the next is exponential with the same scale (Rényi, 1953). The same
/// on logarithms is Hill's estimator of a power law, which reaches further.
double least_gross_loss(const std::vector<double>& sorted, GrossLosses bounds) {
  const auto next = std::ranges::lower_bound(sorted, bounds.never_under);
  const auto mild = next - sorted.begin();
  if (mild < fewest_dips) return bounds.never_under;
  const auto peaks = std::min(most_peaks, mild - 1);
  const auto reach_on = [&](auto scale) {
    double mean_excess = 0;
    for (auto peak = next - peaks; peak != next; ++peak)
      mean_excess += (scale(*peak) - scale(*(next - peaks - 1))) / static_cast<double>(peaks);
    return scale(*(next - 1)) - mean_excess * std::log(false_fleets);
  };
  const auto log_depth = [](double loss) { return std::log(depth_of(loss)); };
  const double reach = loss_at(mild < dips_for_a_power_law ? reach_on(depth_of) : std::exp(reach_on(log_depth)));
  // A tail that runs on past the line has no end in sight.
  const bool runs_on = next != sorted.end() && *next < reach;
  return runs_on ? bounds.always_over : std::clamp(reach, bounds.never_under, bounds.always_over);
}

}  // namespace

Dips::Dips(std::vector<double> losses, std::size_t figures, GrossLosses bounds)
    : losses_(std::move(losses)), figures_(std::max<std::size_t>(1, figures)) {
  std::ranges::sort(losses_);
  gross_ = least_gross_loss(losses_, bounds);
}

double Dips::chance_of(double loss, std::size_t own) const {
  const std::size_t as_deep = losses_.end() - std::ranges::lower_bound(losses_, about_as_deep * loss);
  // To have seen none is not to know that there are none, so one is added (Laplace's rule of succession).
  return std::min(1.0, static_cast<double>(as_deep - std::min(own, as_deep) + 1) / static_cast<double>(figures_));
}

}  // namespace hwlimits
