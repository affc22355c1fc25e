#include "judge/trust.hpp"

#include "judge/facts.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// An interval of over a quarter either way could hide half of the figure.
constexpr double widest_spread = 0.25;

std::string other_work(const Result& result) {
  const auto was_watched = [](const BenchmarkRun& run) { return run.other_load.has_value(); };
  if (std::ranges::none_of(result.benchmarks, was_watched)) return "Other work was not watched";
  const double load = share_of_run(result, &BenchmarkRun::other_load);
  const double throttled = share_of_run(result, &BenchmarkRun::throttled);
  const bool is_noisy = result.finding("machine.noisy") != nullptr;
  const std::string taker = throttled > load ? "A quota" : "Other work";
  const double share = std::max(load, throttled);
  return fmt::format("{} took {} of the CPUs' time", is_noisy ? "Noisy: " + lower_case(taker) : taker,
                     share < 0.01 ? "under 1%" : format_percent(share));
}

}  // namespace

double share_of_run(const Result& result, std::optional<double> BenchmarkRun::*share) {
  double seconds = 0;
  double lost_seconds = 0;
  for (const auto& run : result.benchmarks) {
    if (!run.other_load) continue;
    seconds += run.seconds;
    lost_seconds += run.seconds * (run.*share).value_or(0);
  }
  // The kernel counts in hundredths of a second, so a few of those say nothing.
  return lost_seconds >= 0.04 ? lost_seconds / seconds : 0;
}

bool is_doubtful(const Metric& metric, const MetricSpec& spec) {
  const Figure& figure = metric.figure;
  const bool is_harmless = figure.high.value_or(figure.value) < spec.harmless_below;
  const bool is_loose = figure.statistic != "estimate" && figure.spread() > widest_spread && !is_harmless;
  return is_loose || is_above_limit(metric) || metric.conditions.contains("disturbed") ||
         metric.conditions.contains("short_working_set");
}

std::string trust_line(const Result& result, const Vocabulary& vocabulary) {
  std::size_t figures = 0;
  std::size_t doubtful = 0;
  bool has_intervals = false;
  for (const auto& metric : result.metrics) {
    if (metric.on.is_pair()) continue;
    ++figures;
    doubtful += is_doubtful(metric, vocabulary.spec_of(metric.id)) ? 1 : 0;
    has_intervals = has_intervals || metric.figure.low;
  }
  if (figures == 0) return {};
  if (!has_intervals && doubtful == 0)
    return "These figures have no interval, so nothing shows how well they repeat.";
  const char* pace = result.fact_text("run.effort") == "quick" ? "One quick pass. " : "";
  if (doubtful == 0) return fmt::format("{}{}; no figure is doubtful.", pace, other_work(result));
  return fmt::format("{}{}; {} of {} {} doubtful (?).", pace, other_work(result), doubtful,
                     counted(figures, "figure"), doubtful == 1 ? "is" : "are");
}

}  // namespace hwlimits
