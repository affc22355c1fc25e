#include "runner/script_output.hpp"

#include "analysis/statistics.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::vector<double> samples_of(const MetricSpec& spec, const std::string& output) {
  std::vector<double> samples;
  for (const auto& line : split(replaced(output, "\t", " "), '\n')) {
    if (line != spec.id && !line.starts_with(spec.id + " ")) continue;
    const std::string text = trim(line.substr(spec.id.size()));
    const bool is_bare = !text.empty() && is_digit(text.back());
    try {
      samples.push_back(parse_quantity(text, is_bare ? unit::number : spec.unit));
    } catch (const BadInput& error) {
      throw Error("its line on {} has no figure: {}", spec.id, error.what());
    }
  }
  return samples;
}

}  // namespace

std::optional<Result> samples_in(const std::string& output, const Description& benchmark, const Place& on) {
  Result part;
  part.benchmarks.push_back({.id = benchmark.id, .on = on});
  for (const auto& spec : benchmark.metrics) {
    const auto samples = samples_of(spec, output);
    if (samples.empty()) {
      part.unmeasured.push_back({spec.id, on, benchmark.id, "the benchmark printed no line on it"});
      continue;
    }
    // One number tells nothing of its own noise, so it gets no interval.
    const Figure figure =
        samples.size() > 1 ? median_of(samples) : Figure{.value = samples[0], .statistic = "mean"};
    part.metrics.push_back({spec.id, on, figure, spec.unit, spec.better, spec.label, benchmark.id});
  }
  return part.metrics.empty() ? std::nullopt : std::optional(part);
}

}  // namespace hwlimits
