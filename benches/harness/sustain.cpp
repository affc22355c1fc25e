#include "harness/sustain.hpp"

#include <array>

namespace hwlimits {
namespace {

/// A quarter of these is enough for an interval.
constexpr double fewest_turns = 4 * min_samples;
constexpr double most_turns = 240;

void record(Lab& lab, const MetricSpec& metric, const std::vector<Point>& points, Fields conditions) {
  const auto rates = [&](std::size_t first, std::size_t count) {
    std::vector<double> values;
    for (std::size_t i = first; i < first + count; ++i) values.push_back(points[i].figure.value);
    return values;
  };
  const std::size_t quarter = points.size() / 4;
  // A turbo allowance can end within seconds, so the start is short.
  conditions["at_start"] = median(rates(0, 5));
  conditions["seconds"] = sustain_seconds(lab);
  lab.record(metric.id, median_of(rates(points.size() - quarter, quarter)), conditions);
  lab.record(
      {.id = metric.id, .label = metric.label, .x_unit = unit::seconds, .unit = metric.unit, .points = points});
}

}  // namespace

double sustain_seconds(const Lab& lab) { return lab.verifying() ? 0 : lab.options.sustain.value_or(60); }

void sustain(Lab& lab, const SustainedLoad& compute, const SustainedLoad& memory, const Fields& conditions) {
  const double seconds = sustain_seconds(lab);
  const auto turns = static_cast<std::size_t>(std::clamp(4 * seconds, fewest_turns, most_turns));
  const double each = seconds / static_cast<double>(turns);
  std::array<std::vector<Point>, 2> curves;
  const double started = now_seconds();
  const auto take = [&](std::vector<Point>& curve, const SustainedLoad& load, double until) {
    const double rate = load.rate(std::max(until - (now_seconds() - started), each / 8));
    curve.push_back({now_seconds() - started, {.value = rate}});
  };
  for (std::size_t turn = 0; turn < turns; ++turn) {
    take(curves[0], compute, each * (static_cast<double>(turn) + 0.75));
    take(curves[1], memory, each * static_cast<double>(turn + 1));
  }
  record(lab, compute.metric, curves[0], conditions);
  record(lab, memory.metric, curves[1], conditions);
}

}  // namespace hwlimits
