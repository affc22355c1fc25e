#include "analysis/pooling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/ceilings.hpp"
#include "analysis/noise.hpp"
#include "analysis/statistics.hpp"

namespace hwlimits {

Figure pool(const std::vector<Figure>& figures, Better better, Pooling pooling) {
  const Figure& first = figures.front();
  if (figures.size() == 1 || (pooling == Pooling::passes && first.statistic == "exact")) return first;
  const bool have_typicals =
      std::ranges::all_of(figures, [](const Figure& one) { return one.typical.has_value(); });
  if (pooling == Pooling::passes && have_typicals) return calmest_of(figures, better);

  const auto each = [&](auto read) {
    std::vector<double> numbers;
    for (const auto& figure : figures) numbers.push_back(read(figure));
    return numbers;
  };
  const auto values = each([](const Figure& one) { return one.value; });
  const auto count = static_cast<double>(values.size());
  Figure pooled = median_of(values);
  pooled.statistic = first.statistic;
  const bool is_bracket = first.statistic == "estimate";

  if (pooling == Pooling::repeats) {
    if (first.statistic == "best") pooled.value = values[best_first(values, better).front()];
    if (first.statistic == "mean") pooled.value = std::accumulate(values.begin(), values.end(), 0.0) / count;
    // The tool's interval stands, if it gave one.
    pooled.low = first.low ? std::min(first.low, std::optional(pooled.value)) : std::nullopt;
    pooled.high = first.high ? std::max(first.high, std::optional(pooled.value)) : std::nullopt;
  } else if (pooling == Pooling::runs) {
    if (have_typicals) pooled.typical = median(each([](const Figure& one) { return one.typical.value_or(0); }));
    const double shrink = is_bracket ? 1 : std::sqrt(count);
    const Margins between = margins_of(pooled);
    const double below = median(each([](const Figure& one) { return margins_of(one).below; }));
    const double above = median(each([](const Figure& one) { return margins_of(one).above; }));
    pooled =
        with_margins(pooled, {std::max(between.below, below / shrink), std::max(between.above, above / shrink)});
  } else if (figures.size() < min_samples || is_bracket) {
    // Too few passes for an interval by rank may agree by chance, so the usual pass's own interval counts too.
    pooled.low = std::min(*pooled.low, median(each([](const Figure& one) { return one.low.value_or(one.value); })));
    pooled.high =
        std::max(*pooled.high, median(each([](const Figure& one) { return one.high.value_or(one.value); })));
  }
  return pooled;
}

}  // namespace hwlimits
