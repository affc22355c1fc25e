#include "harness/sustain.hpp"

#include "analysis/time_series.hpp"

namespace hwlimits {
namespace {

/// A quarter of these is enough for an interval.
constexpr std::size_t fewest_rounds = 4 * min_samples;

void record(Lab& lab, const MetricSpec& metric, const std::vector<Point>& points, Fields conditions) {
  const auto [start, end] = start_and_end_of(values_of(points));
  conditions["at_start"] = start;
  conditions["seconds"] = sustain_seconds(lab);
  lab.record(metric.id, end, conditions);
  lab.record({.id = CurveId::stored(metric.id),
              .label = metric.label,
              .x_unit = unit::seconds,
              .unit = metric.unit,
              .points = points});
}

}  // namespace

double sustain_seconds(const Lab& lab) { return lab.verifying() ? 0 : lab.options.sustain.value_or(60); }

void hold_load(const Lab& lab, double round_seconds, const std::vector<LoadTurn>& turns,
               const std::function<bool()>& is_done) {
  double due = now_seconds();
  const double end = due + sustain_seconds(lab);
  do {
    for (const auto& [share, work] : turns) {
      // A turn that ran over takes from the next, but never most of it.
      const double seconds = share * round_seconds;
      due = std::max(due + seconds, now_seconds() + seconds / 2);
      work(due - now_seconds());
    }
  } while (now_seconds() < end - round_seconds / 2 || (is_done && !is_done()));
}

void sustain(Lab& lab, const SustainedLoad& compute, const SustainedLoad& memory, const Fields& conditions) {
  const double started = now_seconds();
  const auto turn_at = [started](double share, const SustainedLoad& load, std::vector<Point>& curve) {
    return LoadTurn{share, [&, started](double seconds) {
                      const double rate = load.rate(seconds);
                      curve.push_back({now_seconds() - started, {.value = rate}});
                    }};
  };
  std::vector<Point> computed;
  std::vector<Point> moved;
  const double rounds = std::clamp<double>(4 * sustain_seconds(lab), fewest_rounds, TimeSeries::most_points);
  hold_load(lab, sustain_seconds(lab) / std::floor(rounds),
            {turn_at(0.75, compute, computed), turn_at(0.25, memory, moved)},
            [&] { return moved.size() >= fewest_rounds; });
  record(lab, compute.metric, computed, conditions);
  record(lab, memory.metric, moved, conditions);
}

}  // namespace hwlimits
