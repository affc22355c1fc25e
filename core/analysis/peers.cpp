// Figures differ by factors, so all of this works on costs: logarithms, signed so that lower is better.
#include "analysis/peers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/statistics.hpp"

namespace hwlimits {
namespace {

/// The chance that any healthy figure with normal noise passes the threshold. Bonferroni's correction divides it
/// among the comparisons.
constexpr double family_error_rate = 0.02;
/// Real noise has heavier tails than the normal, so no threshold is under five sigma, as in particle physics.
constexpr double least_sigmas = 5;
/// Sigma clipping drops what lies beyond three standard deviations (Hampel's rule), until nothing changes.
constexpr double clipping_sigmas = 3;
constexpr int most_clipping_rounds = 5;
/// Under the textbook size of a small sample, peers may happen to agree more closely than their kind does.
constexpr double small_sample = 30;
/// The tail that the fastest peers must fill to be a group: a few that are ahead are no sign that the rest are
/// slow.
constexpr double least_share_of_fast_group = 0.05;

/// A standard deviation, and the number of figures that it comes from.
struct Scatter {
  double sigma;
  std::size_t count;
};

/// Gives the distance beyond which a cost is odd: the prediction limit of a moderated t (Smyth, 2004). Few peers
/// tell little of their scatter, so it is averaged with that of a group of `min_peers` whose whole range, four
/// standard deviations, is the least difference.
double odd_distance(Scatter scatter, const PeerOptions& options) {
  const double prior_sigma = options.least_difference / 4;
  const double prior_degrees = min_peers - 1;
  const auto count = static_cast<double>(scatter.count);
  const double degrees = prior_degrees + count - 1;
  const double variance =
      (prior_degrees * prior_sigma * prior_sigma + (count - 1) * scatter.sigma * scatter.sigma) / degrees;
  const double tail = family_error_rate / static_cast<double>(std::max<std::size_t>(1, options.comparisons));
  const double predicted = student_t_for_tail(tail, degrees) * std::sqrt(variance * (1 + 1 / count));
  return std::max(predicted, least_sigmas * scatter.sigma);
}

/// Where the middle cost belongs to a slow group that is distinct from the fastest, this moves that group onto the
/// fast one, so that both tell of the scatter and only the fast one of the centre. The groups are those of one step
/// of two-means clustering, and are distinct where each one's centre would be odd in the other.
void merge_slow_majority(std::vector<double>& costs, const PeerOptions& options) {
  const std::size_t count = costs.size();
  const auto by_share = static_cast<std::size_t>(std::ceil(least_share_of_fast_group * static_cast<double>(count)));
  const std::size_t fewest = std::max<std::size_t>(count > 2 * min_peers ? 3 : 2, by_share);
  if (count < min_peers) return;
  const auto boundary = std::ranges::lower_bound(costs, std::midpoint(costs[fewest - 1], costs[(count - 1) / 2]));
  if (boundary - costs.begin() < static_cast<std::ptrdiff_t>(fewest)) return;
  // The median of two would let one peer that is far ahead make a group with its neighbour.
  const double fast = std::max(median({costs.begin(), boundary}), costs[fewest - 1]);
  const double slow = median({boundary, costs.end()});
  // With just under half slow, the boundary cuts through the fast group, and the middle cost is one of that.
  if (costs[(count - 1) / 2] < std::midpoint(fast, slow)) return;
  std::vector<double> residuals;
  for (auto cost = costs.begin(); cost != costs.end(); ++cost)
    residuals.push_back(*cost - (cost < boundary ? fast : slow));
  const Scatter within{sigma_by_median_deviation(residuals), count - 1};
  if (slow - fast < std::max(2 * options.least_difference, odd_distance(within, options))) return;
  std::for_each(boundary, costs.end(), [&](double& cost) { cost += fast - slow; });
  std::ranges::sort(costs);
}

/// Gives the centre and the scatter of the healthy costs. Faults lie on one side, so the first guess comes from the
/// better half alone, which is healthy even when half of all are slow. Sigma clipping then finds the whole bulk.
std::pair<double, Scatter> healthy_bulk(const std::vector<double>& costs, double least_difference) {
  double centre = costs[(costs.size() - 1) / 2];
  Scatter scatter{(centre - costs[(costs.size() - 1) / 4]) / sigmas_for_tail(0.25), 1};
  for (int round = 0; round < most_clipping_rounds; ++round) {
    const double reach = std::max(clipping_sigmas * scatter.sigma, least_difference);
    const std::vector bulk(std::ranges::lower_bound(costs, centre - reach),
                           std::ranges::upper_bound(costs, centre + reach));
    if (bulk.size() < 2 || bulk.size() == scatter.count) break;
    centre = median(bulk);
    double squares = 0;
    for (const double cost : bulk) squares += (cost - centre) * (cost - centre);
    const double clipped_sigma = std::sqrt(squares / static_cast<double>(bulk.size() - 1));
    scatter = {clipped_sigma / sigma_of_truncated_normal(clipping_sigmas), bulk.size()};
  }
  return {centre, scatter};
}

}  // namespace

void Readings::add(const Figure& figure, Better better, std::size_t measurements) {
  if (count == 0 || is_better(figure.value, best, better)) best = figure.value;
  if (count == 0 || is_better(worst, figure.value, better)) worst = figure.value;
  if (count == 0 || is_better(figure.at_best(better), optimistic, better)) optimistic = figure.at_best(better);
  count += measurements;
}

double Norm::shortfall(double value) const {
  return better == Better::lower ? value / typical - 1 : 1 - value / typical;
}

double Norm::loss(double value) const { return 1 - (better == Better::lower ? typical / value : value / typical); }

bool Norm::is_slow(const Readings& readings) const {
  return shortfall(readings.worst) > threshold && shortfall(readings.optimistic) > threshold / 2;
}

Norm norm_among(const std::vector<double>& values, const PeerOptions& options) {
  const double sign = options.better == Better::lower ? 1 : -1;
  // Zero has no logarithm, and stands as a number that no measurement comes near.
  constexpr double nought = 1e-100;
  std::vector<double> costs;
  for (const double value : values) costs.push_back(sign * std::log(std::max(value, nought)));
  std::ranges::sort(costs);
  if (options.prefers_fast_group) merge_slow_majority(costs, options);
  const auto [centre, scatter] = healthy_bulk(costs, options.least_difference);

  const double floor =
      options.least_difference * (1 + std::min(1.0, small_sample / static_cast<double>(costs.size())));
  const double shortfall = std::abs(std::expm1(sign * odd_distance(scatter, options)));
  const double typical = std::exp(sign * centre);
  return {typical > 2 * nought ? typical : 0, scatter.sigma, std::max(floor, shortfall), options.better};
}

std::optional<double> slow_group_in(const std::vector<double>& slow, std::size_t all, const Norm& norm) {
  // Dips are rare, so a tenth of all figures are none. A lasting cause slows each to within a tenth of its loss.
  constexpr double tenth = 0.1;
  if (slow.size() < min_peers || static_cast<double>(slow.size()) < tenth * static_cast<double>(all)) return {};
  const double centre = median(slow);
  const double reach = std::max(clipping_sigmas * norm.spread, tenth * norm.loss(centre));
  // A tail that merely crosses the threshold has its members close to it.
  if (norm.loss(centre) < 2 * reach) return {};
  std::vector<double> deviations;
  for (const double value : slow) deviations.push_back(std::abs(value - centre));
  const bool are_alike = percentile_of(deviations, 75).value <= reach * centre;
  return are_alike ? std::optional(norm.loss(centre) - reach) : std::nullopt;
}

}  // namespace hwlimits
