// Machines against the first. docs/compare.md has the rules.
#pragma once

#include "judge/pooling.hpp"
#include "judge/rules/rules.hpp"
#include "judge/vocabulary.hpp"

namespace hwlimits {

enum class Change { better, worse, same, too_noisy, different, not_comparable };
const char* name_of(Change change);

struct Ratio {
  /// This machine's figure over the first's, whichever direction is good.
  Figure figure;
  Change change = Change::same;
};

struct Cell {
  /// The median over the runs, with an interval that covers them.
  Metric metric;
  std::size_t runs = 1;
  std::optional<Ratio> ratio{};
};

struct Row {
  MetricSpec spec;
  /// A host's place, or "gpu:0" for each machine's first GPU, whatever its back end.
  Place on;
  /// One for each machine; absent where it has no such figure.
  std::vector<std::optional<Cell>> cells;
};

struct FactRow {
  std::string subject;
  std::vector<std::string> values;
};

struct Comparison {
  std::vector<std::string> names;
  std::vector<Row> rows;
  /// Only those that differ.
  std::vector<FactRow> facts;
  std::vector<std::string> warnings;
  /// What differs most, in a few sentences.
  std::vector<std::string> highlights;
  /// Figures that are worse, lost GPUs, and benchmarks that ran on the first machine and could not on another.
  std::vector<std::string> regressions;
  /// The first machine's headline figures in which no regression of another could show, each with why.
  std::vector<std::string> not_judged;
  std::size_t judged = 0;

  /// Whether no machine is worse than the first.
  Verdict verdict() const;
};

struct JudgedMachine {
  std::vector<Result> runs;
  Result pooled;
  Health health;
};

/// A change smaller than `threshold` counts as none; without one, each metric's description has its own.
Comparison compare(const std::vector<Machine>& machines, const Vocabulary& vocabulary,
                   std::optional<double> threshold = {});

std::vector<FactRow> facts_that_differ(const std::vector<Machine>& machines);

/// These three are steps of `compare`, once its rows are made. A missing figure has no ratio, so no row would show
/// what a machine has lost.
std::vector<std::string> highlights_of(const Comparison& comparison);
void add_losses(const std::vector<Machine>& machines, Comparison& comparison);
void add_coverage(Comparison& comparison);

}  // namespace hwlimits
