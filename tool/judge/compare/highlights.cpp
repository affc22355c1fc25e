#include <cmath>

#include "judge/compare/compare.hpp"
#include "judge/facts.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Past this many machines a sentence for each would no longer be a few.
constexpr std::size_t most_one_by_one = 4;

std::string title_of(const Row& row) {
  return (row.spec.label.empty() ? row.spec.id : row.spec.label) +
         (row.on == host || row.on == Place::nth_gpu(0) ? "" : " on " + row.on.text());
}

/// A tail or a minor figure differs most easily, and says least.
double weight_of(const Row& row) { return row.spec.headline == Headline::in_specs ? 4 : 1; }

std::string contrast(const Row& row, std::size_t own, std::size_t other) {
  const Metric& a = row.cells[own]->metric;
  const Metric& b = row.cells[other]->metric;
  return fmt::format(
      "{} against {}, a factor of {}", quantity_of(a), quantity_of(b),
      format_quantity(std::max(a.figure.value / b.figure.value, b.figure.value / a.figure.value), unit::number));
}

std::string against_first(const Comparison& comparison, std::size_t m) {
  std::map<Change, std::vector<const Row*>> rows;
  std::size_t shared = 0;
  for (const auto& row : comparison.rows) {
    if (!row.cells[m] || !row.cells[m]->ratio || row.cells[m]->ratio->change == Change::not_comparable) continue;
    rows[row.cells[m]->ratio->change].push_back(&row);
    ++shared;
  }
  const std::string& name = comparison.names[m];
  if (shared == 0) return fmt::format("{} has no figure that is comparable with {}.", name, comparison.names[0]);
  if (rows[Change::better].empty() && rows[Change::worse].empty())
    return fmt::format("{} is not clearly better or worse than {} on any of their {}.", name, comparison.names[0],
                       counted(shared, "comparable figure"));
  std::string text =
      fmt::format("{} is better than {} on {} of {} and worse on {}.", name, comparison.names[0],
                  rows[Change::better].size(), counted(shared, "figure"), rows[Change::worse].size());
  for (const Change change : {Change::better, Change::worse}) {
    const auto size = [&](const Row* row) {
      return weight_of(*row) * std::abs(std::log(row->cells[m]->ratio->figure.value));
    };
    const auto most = std::max_element(rows[change].begin(), rows[change].end(),
                                       [&](const Row* a, const Row* b) { return size(a) < size(b); });
    if (most != rows[change].end())
      text += fmt::format(" It {} in {}: {}.", change == Change::better ? "leads" : "trails", title_of(**most),
                          contrast(**most, m, 0));
  }
  return text;
}

/// The figures with the widest range from the best machine to the worst.
std::vector<std::string> widest_ranges(const Comparison& comparison, bool without_base) {
  std::multimap<double, std::string> ranges;
  for (const auto& row : comparison.rows) {
    if (row.spec.better == Better::neither || (without_base && row.cells[0])) continue;
    std::vector<std::size_t> present;
    for (std::size_t m = 0; m < row.cells.size(); ++m) {
      const auto& cell = row.cells[m];
      if (cell && cell->metric.figure.value > 0 && !(cell->ratio && cell->ratio->change == Change::not_comparable))
        present.push_back(m);
    }
    if (present.size() < 2) continue;
    const auto [low, high] = std::minmax_element(present.begin(), present.end(), [&](auto a, auto b) {
      return row.cells[a]->metric.figure.value < row.cells[b]->metric.figure.value;
    });
    const Figure& least = row.cells[*low]->metric.figure;
    const Figure& most = row.cells[*high]->metric.figure;
    if (most.low.value_or(most.value) < 1.3 * least.high.value_or(least.value)) continue;
    const auto [best, worst] = row.spec.better == Better::lower ? std::pair(*low, *high) : std::pair(*high, *low);
    ranges.emplace(-weight_of(row) * std::log(most.value / least.value),
                   fmt::format("{} is best on {} and worst on {}: {}.", title_of(row), comparison.names[best],
                               comparison.names[worst], contrast(row, best, worst)));
  }
  std::vector<std::string> sentences;
  for (const auto& range : ranges) {
    if (sentences.size() < (without_base ? 2U : 5U)) sentences.push_back(range.second);
  }
  return sentences;
}

}  // namespace

std::vector<std::string> highlights_of(const Comparison& comparison) {
  std::vector<std::string> sentences;
  const bool few = comparison.names.size() <= most_one_by_one;
  for (std::size_t m = 1; few && m < comparison.names.size(); ++m)
    sentences.push_back(against_first(comparison, m));
  append(sentences, widest_ranges(comparison, few));
  if (sentences.empty() && !few)
    sentences.emplace_back("No figure differs clearly by more than 30% between any two of these machines.");
  return sentences;
}

}  // namespace hwlimits
