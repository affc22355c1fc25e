// The one way to find the odd one among peers, for cards, nodes and links alike.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "result/figure.hpp"

namespace hwlimits {

/// Fewer nodes than this cannot show which of them is the odd one.
inline constexpr std::size_t min_peers = 4;

/// One or more measurements of the same thing.
struct Readings {
  std::size_t count = 0;
  double best = 0;
  double worst = 0;
  /// The best end of any of their intervals.
  double optimistic = 0;

  /// A figure may be the best of several measurements.
  void add(const Figure& figure, Better better, std::size_t measurements = 1);
};

/// What is normal among like figures, and how far from it a figure must lie to be odd.
struct Norm {
  double typical = 0;
  /// The standard deviation of the healthy figures, as a share of `typical`.
  double spread = 0;
  /// The shortfall beyond which a figure is slow.
  double threshold = 0;
  Better better = Better::higher;

  /// Gives how much worse than typical a value is, as a share of that. It is negative for a better one.
  double shortfall(double value) const;
  /// Gives the share of the typical speed that is lost: a half for half the rate, and for twice the time.
  double loss(double value) const;
  /// One measurement must pass the threshold, and every one, with its interval, half of it.
  bool is_slow(const Readings& readings) const;
};

struct PeerOptions {
  Better better;
  /// All figures that are judged together. The more there are, the farther the unluckiest healthy one lies.
  std::size_t comparisons;
  /// What sound parts differ by, as a share.
  double least_difference;
  /// Where the figures split into a fast and a slow group, the fast one is the norm, even as a minority.
  bool prefers_fast_group = true;
};

Norm norm_among(const std::vector<double>& values, const PeerOptions& options);

/// Where the `slow` ones among `all` figures are too many and too alike to be passing dips, this gives the least
/// loss in their group.
std::optional<double> slow_group_in(const std::vector<double>& slow, std::size_t all, const Norm& norm);

}  // namespace hwlimits
