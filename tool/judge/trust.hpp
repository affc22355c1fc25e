// How far a run's figures can be trusted.
#pragma once

#include <string>

#include "judge/vocabulary.hpp"

namespace hwlimits {

/// Over the benchmarks that have one, weighted by their time.
double share_of_run(const Result& result, std::optional<double> BenchmarkRun::*share);

/// A limit is worked out from a clock, which is read to within this.
inline constexpr double most_of_limit = 1.03;

inline bool outruns(double rate, double limit) { return rate > most_of_limit * limit; }

/// Whether it is so beyond the noise of both the figure and the clock behind its limit.
inline bool is_above_limit(const Metric& metric) {
  return metric.limit && outruns(metric.figure.at_worst(Better::higher), *metric.limit);
}

/// Whether it may well not be the hardware's figure.
bool is_doubtful(const Metric& metric, const MetricSpec& spec);

/// One line on what else ran, and on how many figures are doubtful. Empty for a result without figures.
std::string trust_line(const Result& result, const Vocabulary& vocabulary);

}  // namespace hwlimits
