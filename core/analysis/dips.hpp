// Real noise is one-sided and has a heavy tail: now and then a healthy figure dips far. This learns how often and
// how far from the dips at hand.
#pragma once

#include <cstddef>
#include <vector>

namespace hwlimits {

/// The losses between which the fleet's own dips decide what is gross.
struct GrossLosses {
  double never_under;
  double always_over;
};

/// A busy neighbour can halve a rate, and the commonest faults, of channels and lanes, take a third or more.
inline constexpr GrossLosses gross_for_figures{1.0 / 3, 0.6};
/// A link's latency is a short measurement, which one interruption doubles.
inline constexpr GrossLosses gross_for_link_latency{2.0 / 3, 0.9};

class Dips {
 public:
  /// `losses` are the shares of speed that lone slow figures lost, among `figures` in all.
  Dips(std::vector<double> losses, std::size_t figures, GrossLosses bounds = gross_for_figures);

  /// Whether a loss lies beyond the reach of the dips.
  bool is_gross(double loss) const { return loss >= gross_; }
  /// Gives the chance that a healthy figure loses about this much. `own` of the dips are the ones in question.
  double chance_of(double loss, std::size_t own) const;

 private:
  std::vector<double> losses_;
  std::size_t figures_;
  double gross_;
};

}  // namespace hwlimits
