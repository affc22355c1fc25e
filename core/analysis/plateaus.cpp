#include "analysis/plateaus.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/statistics.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// A stretch is flat when it rises by at most this factor over at least `min_span` in size and three points.
constexpr double flatness = 1.25;
constexpr double min_span = 1.95;

struct Stretch {
  std::size_t first;
  std::size_t last;
};

/// A median filter takes out spikes, then pooling adjacent violators makes the rest monotone.
std::vector<double> monotone_fit(const std::vector<Point>& curve) {
  struct Pool {
    double log_mean;
    std::size_t count;
  };
  std::vector<Pool> pools;
  for (std::size_t i = 0; i < curve.size(); ++i) {
    const std::size_t middle = std::clamp<std::size_t>(i, 1, curve.size() - 2);
    const double filtered =
        median({curve[middle - 1].figure.value, curve[middle].figure.value, curve[middle + 1].figure.value});
    Pool pool{std::log(filtered), 1};
    for (; !pools.empty() && pools.back().log_mean > pool.log_mean; pools.pop_back()) {
      pool.count += pools.back().count;
      const double weight = static_cast<double>(pools.back().count) / static_cast<double>(pool.count);
      pool.log_mean = std::lerp(pool.log_mean, pools.back().log_mean, weight);
    }
    pools.push_back(pool);
  }
  std::vector<double> fit;
  for (const auto& pool : pools) fit.insert(fit.end(), pool.count, std::exp(pool.log_mean));
  return fit;
}

/// The widest flat stretch within [begin, end), then those on either side of it.
void collect_stretches(const std::vector<Point>& curve, const std::vector<double>& fit, std::size_t begin,
                       std::size_t end, std::vector<Stretch>& stretches) {
  std::optional<Stretch> widest;
  double widest_span = min_span;
  for (std::size_t first = begin, last = begin; first < end; ++first) {
    last = std::max(last, first);
    while (last + 1 < end && fit[last + 1] <= fit[first] * flatness) ++last;
    if (const double span = curve[last].x / curve[first].x; last >= first + 2 && span > widest_span) {
      widest = {first, last};
      widest_span = span;
    }
  }
  if (!widest) return;
  collect_stretches(curve, fit, begin, widest->first, stretches);
  stretches.push_back(*widest);
  collect_stretches(curve, fit, widest->last + 1, end, stretches);
}

Figure interior_latency(const std::vector<Point>& curve, Stretch stretch) {
  const std::size_t margin = (stretch.last - stretch.first + 1) / 4;
  std::vector<double> samples;
  for (std::size_t i = stretch.first + margin; i <= stretch.last - margin; ++i) {
    const Figure& figure = curve[i].figure;
    append(samples, figure.samples.empty() ? std::vector{figure.value} : figure.samples);
  }
  return median_of(samples);
}

/// Over the two steps from `from`. Doubling a full cache's working set at least doubles the latency, which is a
/// slope of 1 on log scales.
bool rises_gently(const std::vector<Point>& curve, const std::vector<double>& fit, std::size_t from) {
  constexpr double gentle = 0.6;
  return std::log(fit[from + 2] / fit[from]) <= gentle * std::log(curve[from + 2].x / curve[from].x);
}

/// TLB misses tilt a level long before its cache is full, so follow a gentle rise, up to `ceiling`, to the foot of
/// the cliff.
std::size_t foot_of_cliff(const std::vector<Point>& curve, const std::vector<double>& fit, std::size_t from,
                          double ceiling) {
  std::size_t foot = from;
  while (foot + 2 < curve.size() && fit[foot + 1] < ceiling && rises_gently(curve, fit, foot)) ++foot;
  return foot;
}

/// A level too narrow for a plateau may hide in the rise. So a cliff ends two octaves past its foot, or sooner at a
/// shoulder before a second cliff.
std::size_t top_of_cliff(const std::vector<Point>& curve, const std::vector<double>& fit, std::size_t foot,
                         double min_rise) {
  std::size_t top = foot;
  while (top + 1 < curve.size() && curve[top + 1].x <= 4 * curve[foot].x) ++top;
  for (std::size_t i = top; i >= foot + 2; --i) {
    const bool lies_between = fit[i] >= min_rise * fit[foot] && min_rise * fit[i] <= fit[top];
    if (lies_between && rises_gently(curve, fit, i - 2)) return i;
  }
  return top;
}

/// The bracket runs from the last size at which at most 15% of the loads miss to the first at which 40% do. A cache
/// that keeps part of an oversized set reaches those at 1.2 and 1.7 times its size, and one whose sets fill
/// unevenly, as on scattered pages, at about 0.8 and 1.1. The estimate is the last size nearer to this level than
/// to the next, on a log scale.
Figure capacity(const std::vector<Point>& curve, const std::vector<double>& fit, std::size_t foot, double level,
                double next_level) {
  const auto last_below = [&](double latency) {
    std::size_t i = foot;
    while (i + 2 < fit.size() && fit[i + 1] < latency) ++i;
    return i;
  };
  const double low = curve[last_below(std::lerp(level, next_level, 0.15))].x;
  const double high = curve[last_below(std::lerp(level, next_level, 0.4)) + 1].x;
  return bracketed(low, std::clamp(curve[last_below(std::sqrt(level * next_level))].x, low, high), high);
}

}  // namespace

std::vector<Plateau> find_plateaus(const std::vector<Point>& curve, double min_rise) {
  const auto positive = [](const Point& point) { return point.x > 0 && point.figure.value > 0; };
  if (curve.size() < 3 || !std::all_of(curve.begin(), curve.end(), positive)) return {};
  const auto fit = monotone_fit(curve);
  std::vector<Stretch> stretches;
  collect_stretches(curve, fit, 0, curve.size(), stretches);

  std::vector<Plateau> plateaus;
  std::vector<Stretch> extents;
  for (const Stretch stretch : stretches) {
    Figure latency = interior_latency(curve, stretch);
    if (!plateaus.empty() && latency.value < plateaus.back().latency.value * min_rise) {
      extents.back().last = stretch.last;
    } else {
      plateaus.push_back({curve[stretch.first].x, curve[(stretch.first + stretch.last) / 2].x, std::move(latency)});
      extents.push_back(stretch);
    }
  }
  for (std::size_t i = 0; i < plateaus.size(); ++i) {
    const double level = plateaus[i].latency.value;
    const double next_level = i + 1 < plateaus.size() ? plateaus[i + 1].latency.value : fit.back();
    const std::size_t edge = extents[i].last;
    if (edge + 3 >= curve.size() || next_level < level * min_rise) continue;
    const std::size_t foot = foot_of_cliff(curve, fit, edge, std::min(level * min_rise, next_level / min_rise));
    const std::size_t top = top_of_cliff(curve, fit, foot, min_rise);
    const double tilted_level = foot == edge ? level : fit[foot];
    plateaus[i].capacity = capacity(curve, fit, foot, tilted_level, std::min(next_level, fit[top]));
  }
  return plateaus;
}

std::vector<Plateau> plateaus_between_steps(const std::vector<Point>& curve) {
  // Twice a cache's size misses it half of the time, and the next level takes at least 2.5 times as long. That is a
  // rise of 1.75, or a little less where the level is tilted already.
  constexpr double least_rise = 1.5;
  const auto rise = [&](std::size_t i) { return curve[i + 1].figure.value / curve[i].figure.value; };
  const auto slope = [&](std::size_t i) {
    return i + 1 < curve.size() ? std::log(rise(i)) / std::log(curve[i + 1].x / curve[i].x) : 0;
  };
  std::vector<Plateau> plateaus;
  for (std::size_t first = 0, i = 0; i + 1 < curve.size(); ++i) {
    const bool is_step = rise(i) >= least_rise && slope(i) >= slope(i + 1) && (i == 0 || slope(i) > slope(i - 1));
    if (!is_step) continue;
    const double below = curve[i].x;
    const double above = curve[i + 1].x;
    plateaus.push_back({curve[first].x, std::sqrt(curve[first].x * below), interior_latency(curve, {first, i}),
                        bracketed(below, std::sqrt(below * above), above)});
    first = i + 1;
  }
  return plateaus;
}

std::optional<Figure> first_crossing(const std::vector<Point>& curve, double level) {
  const auto above =
      std::find_if(curve.begin(), curve.end(), [&](const Point& point) { return point.figure.value >= level; });
  if (above == curve.begin() || above == curve.end()) return {};
  const Point& below = *(above - 1);
  const double share = (level - below.figure.value) / (above->figure.value - below.figure.value);
  return bracketed(below.x, below.x * std::pow(above->x / below.x, share), above->x);
}

std::optional<Figure> knee_of(const std::vector<Point>& curve) {
  if (curve.size() < 3) return {};
  std::vector<double> rates;
  for (const auto& point : curve) rates.push_back(point.figure.value);
  std::ranges::sort(rates, std::greater());
  if (rates[1] < knee_share * curve.back().figure.value) return {};
  const double first = curve.front().x;
  return first_crossing(curve, knee_share * rates[1]).value_or(bracketed(first, first, first));
}

}  // namespace hwlimits
