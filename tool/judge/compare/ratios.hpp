// One machine's figure over another's, and whether the difference is real. docs/compare.md has the rules.
#pragma once

#include "analysis/noise.hpp"
#include "judge/compare/basis.hpp"
#include "judge/pooling.hpp"

namespace hwlimits {

enum class Change { better, worse, same, too_noisy, different, not_comparable };
const char* name_of(Change change);

struct Ratio {
  /// This machine's figure over the other's, whichever direction is good.
  Figure figure;
  Change change = Change::same;
};

/// One machine's figure over all its runs.
struct Estimate {
  /// The median over the runs, with an interval that covers them.
  Metric metric;
  /// Those that were measured as the first was.
  std::vector<RunFigure> runs;
  bool has_unlike_runs = false;
  double unrest = 0;
  /// For a rate per core or per price.
  std::optional<double> factor{};

  /// Fewer than three, so nothing shows how far the figure moves from one run to the next.
  bool has_few_runs() const { return runs.size() < 3; }
  bool lacks_passes() const { return has_few_runs() && is_single_pass(metric); }
  /// The metric with its factor.
  Metric shown() const;
};

/// A host's place, or "gpu:0" for a machine's first GPU whatever its back end; and a metric.
using RowKey = std::pair<Place, std::string>;

/// A machine as a comparison sees it. It points into the runs.
struct Contender {
  Contender(const std::vector<Result>& runs, const Vocabulary& vocabulary, const Basis& basis, std::size_t number);

  /// Null where it has no such figure.
  const Estimate* find(const RowKey& key) const;

  const Result* first_run;
  std::vector<RowKey> order;
  std::map<RowKey, Estimate> figures;
};

Place key_of(const Place& place, const std::vector<Place>& gpus);

/// How far two hosts' figures move beyond their intervals, as logarithms.
struct Drift {
  double of_one_pass = 0;
  double of_passes = 0;
  /// The one of these that applies to their roughest figure.
  double widest = 0;
};

/// "The same" must rule out a loss of this size.
inline constexpr double gross_change = 0.3;

Drift drift_between(const Contender& own, const Contender& base);
/// Nothing where a figure is zero. It does not look at whether the two are comparable.
std::optional<Ratio> ratio_between(const Estimate& own, const Estimate& base, const MetricSpec& spec,
                                   const Drift& drift, double threshold);

/// Says of any two machines whether a comparison of them would call one better, whichever came first.
class Referee {
 public:
  Referee(const std::vector<Contender>& contenders, const Basis& basis) : contenders_(contenders), basis_(basis) {}

  const Drift& drift(std::size_t one, std::size_t other);
  /// Both must have the figure.
  std::optional<Ratio> ratio(std::size_t own, std::size_t base, const RowKey& key, const MetricSpec& spec);
  bool beats(std::size_t one, std::size_t other, const RowKey& key, const MetricSpec& spec);

 private:
  const std::vector<Contender>& contenders_;
  const Basis& basis_;
  std::map<std::pair<std::size_t, std::size_t>, Drift> drifts_;
};

}  // namespace hwlimits
