// Makes one result of several: of a benchmark's passes, of a machine's runs, or of a run and its repeat.
#pragma once

#include <string>
#include <vector>

#include "judge/vocabulary.hpp"
#include "result/result.hpp"

namespace hwlimits {

/// The fewest passes whose spread gives a usable interval.
inline constexpr std::size_t min_passes = 3;

/// Each pass is the result that a benchmark's binary printed.
Result pool_passes(const std::vector<Result>& passes, const std::vector<MetricSpec>& specs);
/// Whether more passes would tell nothing that matters.
bool is_sharp(const Metric& metric, const MetricSpec& spec);

/// One or more runs of one machine.
struct Machine {
  std::string name;
  std::vector<Result> runs;
};

/// A figure, and the result that it came in.
struct RunFigure {
  const Metric* metric;
  const Result* result;
};

/// Says what makes two figures different quantities, such as "page size 4 KiB against 2 MiB". What a log does not
/// state proves nothing.
std::vector<std::string> obstacles_between(RunFigure own, RunFigure other, const MetricSpec& spec);
/// Drops the runs that were measured otherwise than the first, and pools the rest.
Metric pool_like_runs(std::vector<RunFigure>& runs, const MetricSpec& spec);
/// Pools a machine's figures and curves under its name. The facts and findings are those of its first run.
Result pooled_runs(const Machine& machine, const Vocabulary& vocabulary);

/// Takes the better of each figure that was measured twice, and the calmer of each two runs.
void keep_better(Result& first, const Result& second);

}  // namespace hwlimits
