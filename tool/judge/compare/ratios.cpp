#include "judge/compare/ratios.hpp"

#include <array>
#include <cmath>

#include "analysis/pooling.hpp"
#include "analysis/statistics.hpp"
#include "judge/facts.hpp"

namespace hwlimits {
namespace {

Figure multiplied(Figure figure, double factor) {
  figure.value *= factor;
  for (auto* end : {&figure.low, &figure.high, &figure.typical}) {
    if (*end) **end *= factor;
  }
  return figure;
}

/// Its figure, allowing for as much of its disturbance as the other side did not have too.
Figure allowing_for_neighbours(const Estimate& one, const Estimate& other, const MetricSpec& spec) {
  double common_slots = 1;
  for (const auto* side : {&one, &other}) {
    for (const auto& run : side->runs) common_slots = std::min(common_slots, lost_slots(*run.metric));
  }
  std::vector<Figure> figures;
  for (const auto& [metric, result] : one.runs) {
    Figure& figure = figures.emplace_back(allowing_for_disturbance(*metric, spec, *result, common_slots));
    // The other side gives only what its run got on the whole, so a lead must not come from the estimator alone.
    if (!figure.typical || other.metric.figure.typical) continue;
    figure.low = std::min(figure.low.value_or(figure.value), *figure.typical);
    figure.high = std::max(figure.high.value_or(figure.value), *figure.typical);
  }
  return pool(figures, spec.better, Pooling::runs);
}

bool has_same_cpu(const Result& a, const Result& b) {
  const bool both_name_it = a.fact("cpu.model") != nullptr && b.fact("cpu.model") != nullptr;
  return both_name_it && have_same_cpu(a, b) && a.fact_number("cpu.cores") == b.fact_number("cpu.cores");
}

/// A guest's CPUs stay where they are for longer than a run, so no interval within one covers the next placement.
bool hangs_on_placement(const Estimate& one, const MetricSpec& spec) {
  const bool is_placed =
      spec.scatter == Scatter::placement || text_in(one.metric.conditions, "placement") == "same-node";
  return is_placed && one.has_few_runs() && one.runs.front().result->is_virtual();
}

Change change_of(const Figure& ratio, Better better, double threshold) {
  if ((ratio.low > 1 || ratio.high < 1) && std::abs(ratio.value - 1) > threshold) {
    if (better == Better::neither) return Change::different;
    return (ratio.value > 1) == (better == Better::higher) ? Change::better : Change::worse;
  }
  const double least = 1 - std::clamp(1.5 * threshold, gross_change, 0.9);
  return ratio.low < least || ratio.high > 1 / least ? Change::too_noisy : Change::same;
}

double allowance_for(const Estimate& own, const Estimate& base, const MetricSpec& spec, const Drift& drift) {
  // Without passes, a change must also clear by itself what sound parts differ by.
  if (own.lacks_passes() || base.lacks_passes()) return std::hypot(drift.of_one_pass, 2 * spec.least_difference);
  // Other work on a core comes and goes within a run, but that on the memory or the disk can outlast one.
  const bool has_few_runs = own.has_few_runs() || base.has_few_runs();
  return has_few_runs && spec.scatter != Scatter::core && own.metric.figure.statistic != "exact" ? drift.of_passes
                                                                                                 : 0;
}

/// Three runs a side show for themselves what the neighbours do. It never excuses more than half of a gross change.
double unrest_between(const Estimate& own, const Estimate& base) {
  const Metric& metric = own.metric;
  const bool is_timed = metric.figure.statistic != "exact" && metric.figure.statistic != "estimate";
  if (metric.on != host || !is_timed || (!own.has_few_runs() && !base.has_few_runs())) return 0;
  const double unrest = std::max(own.unrest, base.unrest);
  return std::min(unrest, gross_change / 2);
}

}  // namespace

const char* name_of(Change change) {
  constexpr std::array names{"better", "worse", "same", "too noisy", "different", "not comparable"};
  return names.at(static_cast<std::size_t>(change));
}

Metric Estimate::shown() const {
  Metric copy = metric;
  copy.figure = multiplied(metric.figure, factor.value_or(1));
  return copy;
}

Place key_of(const Place& place, const std::vector<Place>& gpus) {
  const auto found = std::find(gpus.begin(), gpus.end(), place);
  return found == gpus.end() ? place : Place::nth_gpu(found - gpus.begin());
}

Contender::Contender(const std::vector<Result>& runs, const Vocabulary& vocabulary, const Basis& basis,
                     std::size_t number)
    : first_run(&runs.front()) {
  for (const auto& result : runs) {
    const auto gpus = result.gpus();
    const double unrest = unrest_in(result);
    for (const auto& metric : result.metrics) {
      if (metric.on.is_pair()) continue;
      // A log that names no card gives its figures at the host.
      const bool is_of_unnamed_card =
          metric.on == host && gpus.empty() && vocabulary.spec_of(metric.id).subject == Subject::each_gpu;
      const Place place = is_of_unnamed_card ? Place::nth_gpu(0) : key_of(metric.on, gpus);
      const auto [entry, is_new] = figures.try_emplace({place, metric.id});
      if (is_new) order.push_back(entry->first);
      if (is_new) entry->second.unrest = unrest;
      entry->second.runs.push_back({&metric, &result});
    }
  }
  for (auto& [key, estimate] : figures) {
    const MetricSpec& spec = vocabulary.spec_of(key.second);
    const std::size_t all_runs = estimate.runs.size();
    estimate.metric = pool_like_runs(estimate.runs, spec);
    estimate.has_unlike_runs = estimate.runs.size() < all_runs;
    estimate.factor = basis.factor_for(estimate.metric, spec, *estimate.runs.front().result, number);
  }
}

const Estimate* Contender::find(const RowKey& key) const {
  const auto found = figures.find(key);
  return found == figures.end() ? nullptr : &found->second;
}

Drift drift_between(const Contender& own, const Contender& base) {
  // Different CPUs differ unevenly without any drift.
  if (!has_same_cpu(*own.first_run, *base.first_run)) return {};
  std::vector<double> gains;
  std::vector<double> margins;
  bool lacks_passes = false;
  for (const auto& [key, bottom] : base.figures) {
    const Estimate* top = key.first == host ? own.find(key) : nullptr;
    if (top == nullptr) continue;
    const Figure ratio = ratio_of(top->metric.figure, bottom.metric.figure);
    const double change = std::log(ratio.value);
    if (!bottom.metric.figure.is_central() || !std::isfinite(change)) continue;
    gains.push_back(bottom.metric.better == Better::lower ? -change : change);
    margins.push_back((margins_of(ratio).below + margins_of(ratio).above) / 2);
    lacks_passes = lacks_passes || top->lacks_passes() || bottom.lacks_passes();
  }
  if (gains.empty()) return {};
  const double among = drift_among(gains);
  // A machine whose passes agree is calm, so there an uneven change is a real one.
  const double of_passes = std::min(among, median(margins));
  return {among, of_passes, lacks_passes ? among : of_passes};
}

std::optional<Ratio> ratio_between(const Estimate& own, const Estimate& base, const MetricSpec& spec,
                                   const Drift& drift, double threshold) {
  const Figure top = multiplied(allowing_for_neighbours(own, base, spec), own.factor.value_or(1));
  const Figure bottom = multiplied(allowing_for_neighbours(base, own, spec), base.factor.value_or(1));
  const double value = top.value / bottom.value;
  if (!(value > 1e-30 && value < 1e30)) return {};
  const Figure within_runs = ratio_of(top, bottom, allowance_for(own, base, spec, drift));
  const auto [below, above] = margins_of(within_runs);
  const double unrest = unrest_between(own, base);
  Ratio ratio{with_margins(within_runs, {below + unrest, above + unrest})};
  ratio.change = change_of(ratio.figure, spec.better, threshold);
  const bool is_harmless = std::max(top.value, bottom.value) < spec.harmless_below;
  const bool may_have_moved = hangs_on_placement(own, spec) || hangs_on_placement(base, spec);
  if ((is_harmless || may_have_moved) && ratio.change != Change::same) ratio.change = Change::too_noisy;
  return ratio;
}

const Drift& Referee::drift(std::size_t one, std::size_t other) {
  const auto [entry, is_new] = drifts_.try_emplace({std::min(one, other), std::max(one, other)});
  if (is_new) entry->second = drift_between(contenders_[entry->first.second], contenders_[entry->first.first]);
  return entry->second;
}

std::optional<Ratio> Referee::ratio(std::size_t own, std::size_t base, const RowKey& key, const MetricSpec& spec) {
  const Estimate& top = contenders_[own].figures.at(key);
  const Estimate& bottom = contenders_[base].figures.at(key);
  auto found = ratio_between(top, bottom, spec, key.first == host ? drift(own, base) : Drift{},
                             basis_.threshold.value_or(spec.least_difference));
  if (found && !obstacles_between(top.runs.front(), bottom.runs.front(), spec).empty())
    found->change = Change::not_comparable;
  return found;
}

bool Referee::beats(std::size_t one, std::size_t other, const RowKey& key, const MetricSpec& spec) {
  const auto comes_out = [&](std::size_t own, std::size_t base, Change change) {
    const auto found = ratio(own, base, key, spec);
    return found && found->change == change;
  };
  return comes_out(one, other, Change::better) && comes_out(other, one, Change::worse);
}

}  // namespace hwlimits
