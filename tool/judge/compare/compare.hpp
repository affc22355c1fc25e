// Machines against the first. docs/compare.md has the rules.
#pragma once

#include "judge/compare/ratios.hpp"
#include "judge/rules/rules.hpp"
#include "judge/vocabulary.hpp"

namespace hwlimits {

struct Cell {
  /// The median over the runs, with an interval that covers them.
  Metric metric;
  std::size_t runs = 1;
  /// To the row's base.
  std::optional<Ratio> ratio{};
};

struct Row {
  MetricSpec spec;
  /// A host's place, or "gpu:0" for each machine's first GPU, whatever its back end.
  Place on;
  /// One for each machine; absent where it has no such figure.
  std::vector<std::optional<Cell>> cells;
  /// The first machine that has the figure.
  std::size_t base = 0;
  /// Such as "per core", where the figures are divided.
  std::string divisor{};
  /// The like cards that it stands for. At 0 an earlier row stands for this one, which only programs are given.
  std::size_t cards = 1;
  bool is_headline = false;
  /// The machines that are comparable with the base, the best first.
  std::vector<std::size_t> ranking{};
  /// Those of them that the best does not clearly beat.
  std::vector<std::size_t> leaders{};
  /// What a reader of this figure must know.
  std::vector<std::string> caveats{};

  std::size_t machines() const { return cells.size() - std::ranges::count(cells, false, has_figure); }
  /// Such as " on gpu:0 and 7 like it", and nothing for the host.
  std::string place_text() const;
  /// Such as "GPU: Triad, all cards, per $".
  std::string title() const;

 private:
  static bool has_figure(const std::optional<Cell>& cell) { return cell.has_value(); }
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
  /// On whole machines. Those on one figure stand in its row.
  std::vector<std::string> warnings;
  /// The conclusion, in a few sentences.
  std::vector<std::string> highlights;
  /// Figures that are worse, lost GPUs, and benchmarks that ran on the first machine and could not on another.
  std::vector<std::string> regressions;
  /// Those of them that no row shows, each with its machine.
  std::multimap<std::size_t, std::string> losses;
  /// The first machine's headline figures in which no regression of another could show, each with why.
  std::vector<std::string> not_judged;
  std::size_t judged = 0;

  /// Whether no machine is worse than the first.
  Verdict verdict() const;
  void add_loss(std::size_t machine, const std::string& what);
  /// The warnings and the rows' caveats, for a format that has no room beside a figure.
  std::vector<std::string> all_warnings() const;
};

struct JudgedMachine {
  std::vector<Result> runs;
  Result pooled;
  Health health;
};

/// Throws BadInput where no machine has any of the chosen metrics.
Comparison compare(const std::vector<Machine>& machines, const Vocabulary& vocabulary, const Basis& basis = {});

/// Whether a machine is no worse than the first in this figure. A minor one that cannot be judged only warns.
Verdict verdict_on(const Row& row, std::size_t machine);

std::vector<FactRow> facts_that_differ(const std::vector<Machine>& machines);

/// Such as "per core". Empty where no figure that two machines have is divided.
std::string divisor_of(const Comparison& comparison);

/// These three are steps of `compare`, once its rows are made. A missing figure has no ratio, so no row would show
/// what a machine has lost.
std::vector<std::string> highlights_of(const Comparison& comparison);
void add_losses(const std::vector<Machine>& machines, const Basis& basis, Comparison& comparison);
void add_coverage(Comparison& comparison);

}  // namespace hwlimits
