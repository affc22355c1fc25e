#include "judge/pooling.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/ceilings.hpp"
#include "analysis/pooling.hpp"
#include "analysis/statistics.hpp"
#include "judge/facts.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// One pass's record, and the result that it came in.
template <class Record>
struct FromPass {
  const Record* record;
  const Result* pass;

  const Record* operator->() const { return record; }
};

using PassMetrics = std::vector<FromPass<Metric>>;

/// Records of one id and place, in the order of their first appearance.
template <class Record>
std::vector<std::vector<FromPass<Record>>> gather(const std::vector<Result>& passes,
                                                  std::vector<Record> Result::*records) {
  std::vector<std::vector<FromPass<Record>>> groups;
  std::map<std::pair<decltype(Record::id), Place>, std::size_t> places;
  for (const auto& pass : passes) {
    for (const auto& record : pass.*records) {
      const auto [place, is_new] = places.try_emplace({record.id, record.on}, groups.size());
      if (is_new) groups.emplace_back();
      groups[place->second].push_back({&record, &pass});
    }
  }
  return groups;
}

/// Huge pages can be granted in one pass and refused in the next, and those are different quantities. So are a
/// buffer that had to shrink and a whole one, of which the smaller would always give the ceiling.
void keep_most_alike(PassMetrics& passes, const MetricSpec& spec) {
  const auto setup = [&](const FromPass<Metric>& pass) {
    Fields fields = setup_of(*pass.record, spec, {});
    fields["shrunk"] = pass->conditions.contains("shrunk");
    return fields;
  };
  std::map<Fields, std::size_t> counts;
  Fields usual;
  for (const auto& pass : passes) {
    const Fields own = setup(pass);
    if (const std::size_t count = ++counts[own]; own == usual || count >= counts[usual]) usual = own;
  }
  std::erase_if(passes, [&](const auto& pass) { return setup(pass) != usual; });
}

/// A median and its tail must come from the same samples, so the tail says for both which pass was calmest. Empty
/// for a figure that has no tail.
std::vector<std::size_t> order_by_tail(const PassMetrics& passes, const MetricSpec& spec,
                                       const std::vector<MetricSpec>& specs) {
  for (const auto& other : specs) {
    if (other.experiment != spec.experiment) continue;
    std::vector<double> tails;
    for (const auto& pass : passes) {
      const Metric* tail = pass.pass->metric(other.id, pass->on);
      tails.push_back(tail != nullptr && tail->figure.statistic == "p99" ? tail->figure.value : HUGE_VAL);
    }
    if (std::ranges::min(tails) < HUGE_VAL) return best_first(tails, Better::lower);
  }
  return {};
}

/// A boost clock wanders with the heat and the neighbours, and the next run may have only the lowest that a calm
/// pass of this one had. So the interval reaches what the figure is at that clock.
void allow_for_clock(Metric& pooled, const PassMetrics& passes) {
  pooled.conditions.erase(pass_clock);
  std::vector<double> clocks;
  for (const auto& pass : passes) {
    const auto clock = number_in(pass->conditions, pass_clock);
    if (clock > 0 && !pass->conditions.contains("disturbed")) clocks.push_back(clock.value_or(0));
  }
  Figure& figure = pooled.figure;
  if (clocks.empty() || figure.statistic != ceiling_statistic) return;
  const double share = std::ranges::min(clocks) / ceiling_of(clocks, Better::higher).value;
  double end = pooled.better == Better::lower ? figure.value / share : figure.value * share;
  if (!figure.samples.empty())
    end = std::clamp(end, std::ranges::min(figure.samples), std::ranges::max(figure.samples));
  figure.low = std::min(figure.low.value_or(end), end);
  figure.high = std::max(figure.high.value_or(end), end);
  pooled.conditions["clock_range"] = 1 - share;
}

Metric pool_metrics(PassMetrics passes, const MetricSpec& spec, const std::vector<MetricSpec>& specs) {
  keep_most_alike(passes, spec);
  const Metric& last = *passes.back().record;
  std::vector<Figure> figures;
  for (const auto& pass : passes) figures.emplace_back(pass->figure).seen = surroundings_of(*pass.record);
  const Figure calmest = calmest_of(figures, last.better, order_by_tail(passes, spec, specs));
  const Figure figure = last.figure.typical ? calmest : pool(figures, last.better, Pooling::passes);

  Metric pooled = last;
  if (last.conditions.contains(over_passes)) {
    pooled.figure.typical = figure.typical;
  } else {
    // The clock, the limit and the kernel are those of the pass that gave the figure.
    const auto distance = [&](const FromPass<Metric>& pass) { return std::abs(pass->figure.value - figure.value); };
    pooled = *std::ranges::min(passes, {}, distance).record;
    pooled.figure = figure;
  }
  pooled.figure.seen = calmest.seen;
  note_surroundings(pooled);
  allow_for_clock(pooled, passes);
  pooled.conditions["passes"] = passes.size();
  return pooled;
}

Curve pool_curves(const std::vector<FromPass<Curve>>& passes) {
  Curve pooled = *passes.front().record;
  if (passes.size() == 1) return pooled;
  std::map<double, std::vector<Point>> alike;
  for (const auto& pass : passes) {
    for (std::size_t i = 0; i < pass->points.size(); ++i) {
      const Point& point = pass->points[i];
      alike[pooled.conditions.contains(measured_x) ? static_cast<double>(i) : point.x].push_back(point);
    }
  }
  pooled.points.clear();
  for (const auto& [key, points] : alike) {
    std::vector<double> xs;
    std::vector<Figure> figures;
    for (const auto& point : points) {
      xs.push_back(point.x);
      figures.push_back(point.figure);
    }
    pooled.points.push_back(
        {median(xs),
         pool(figures, pooled.unit == unit::seconds ? Better::lower : Better::higher, Pooling::passes)});
  }
  return pooled;
}

/// What a rate's own curve has reached is possible, and what its limit forbids is not.
void fit_interval(Metric& metric, const Result& result) {
  const Curve* curve = result.curve(CurveId::stored(metric.id), metric.on);
  const bool is_best_of_curve = curve != nullptr && metric.better == Better::higher && curve->unit == metric.unit;
  if (is_best_of_curve && metric.conditions.contains("passes") && metric.figure.high) {
    for (const auto& point : curve->points) metric.figure.high = std::max(*metric.figure.high, point.figure.value);
  }
  cut_interval_at_limit(metric);
}

/// What most passes could not resolve was luck in the others. What is read off the whole run goes by the last.
bool is_unresolved(const PassMetrics& seen, const std::vector<FromPass<Unmeasured>>& missed) {
  if (missed[0]->id != seen[0]->id || missed[0]->on != seen[0]->on) return false;
  return seen[0]->conditions.contains(over_passes) ? missed.back().pass > seen.back().pass
                                                   : missed.size() > seen.size();
}

}  // namespace

Result pool_passes(const std::vector<Result>& passes, const std::vector<MetricSpec>& specs) {
  if (passes.size() == 1) return passes.front();
  Result pooled;
  for (const auto& pass : passes) {
    for (const auto& fact : pass.facts) pooled.set(fact);
  }
  for (auto& seen : gather(passes, &Result::curves)) {
    if (seen.size() > 1) std::erase_if(seen, [](const auto& curve) { return curve->points.empty(); });
    if (!seen.empty()) pooled.curves.push_back(pool_curves(seen));
  }
  const auto gaps = gather(passes, &Result::unmeasured);
  for (const auto& seen : gather(passes, &Result::metrics)) {
    if (std::ranges::any_of(gaps, [&](const auto& missed) { return is_unresolved(seen, missed); })) continue;
    const auto spec = std::ranges::find(specs, seen[0]->id, &MetricSpec::id);
    pooled.metrics.push_back(pool_metrics(seen, spec != specs.end() ? *spec : MetricSpec{}, specs));
    fit_interval(pooled.metrics.back(), pooled);
  }
  for (const auto& missed : gaps) {
    if (pooled.metric(missed[0]->id, missed[0]->on) == nullptr) pooled.unmeasured.push_back(*missed[0].record);
  }
  return pooled;
}

bool is_sharp(const Metric& metric, const MetricSpec& spec) {
  const Figure& figure = metric.figure;
  if (figure.statistic == "exact") return true;
  if (number_in(metric.conditions, "passes") < min_samples || metric.conditions.contains("disturbed")) return false;
  // A bracket is as wide as its curve is coarse, however many passes that has.
  if (figure.statistic == "estimate" || figure.high.value_or(figure.value) < spec.harmless_below) return true;
  // More passes cannot steady the clock.
  return 2 * figure.spread() <= spec.least_difference + number_in(metric.conditions, "clock_range").value_or(0);
}

}  // namespace hwlimits
