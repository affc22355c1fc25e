// A comparison's conclusion.
#include <cmath>

#include "judge/compare/compare.hpp"
#include "judge/facts.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

using Rows = std::vector<const Row*>;

double value_in(const Row& row, std::size_t machine) {
  const auto& cell = row.cells[machine];
  return cell ? cell->metric.figure.value : 0;
}

double factor_between(const Row& row, std::size_t a, std::size_t b) {
  return std::max(value_in(row, a) / value_in(row, b), value_in(row, b) / value_in(row, a));
}

std::string contrast(const Row& row, std::size_t own, std::size_t other, const std::string& whose = {}) {
  const auto text = [&](std::size_t m) { return format_quantity(value_in(row, m), display_unit(row.spec)); };
  return fmt::format("{}: {} against {}{}, a factor of {}", row.title(), text(own), text(other), whose,
                     format_quantity(factor_between(row, own, other), unit::number));
}

/// A tail or a minor figure differs most easily, and says least.
const Row* most_telling(const Rows& rows, std::size_t own, std::size_t other) {
  return std::ranges::max(rows, {}, [&](const Row* row) {
    return std::pair(row->is_headline || row->spec.headline == Headline::in_specs,
                     factor_between(*row, own, other));
  });
}

std::string second_against_first(const std::vector<std::string>& names, const Rows& rows) {
  std::map<Change, Rows> by_change;
  std::size_t shared = 0;
  for (const Row* row : rows) {
    const auto& cell = row->cells[1];
    if (!cell || !cell->ratio || cell->ratio->change == Change::not_comparable) continue;
    by_change[cell->ratio->change].push_back(row);
    ++shared;
  }
  if (shared == 0) return fmt::format("{} has no figure that is comparable with {}.", names[1], names[0]);
  const Rows& better = by_change[Change::better];
  const Rows& worse = by_change[Change::worse];
  if (better.empty() && worse.empty())
    return fmt::format("{} is not clearly better or worse than {} on any of their {}.", names[1], names[0],
                       counted(shared, "comparable figure"));
  std::string text = fmt::format("{} is better than {} on {} of {} and worse on {}.", names[1], names[0],
                                 better.size(), counted(shared, "figure"), worse.size());
  if (!better.empty()) text += fmt::format(" It leads in {}.", contrast(*most_telling(better, 1, 0), 1, 0));
  if (!worse.empty()) text += fmt::format(" It trails in {}.", contrast(*most_telling(worse, 1, 0), 1, 0));
  return text;
}

/// The best of those that are clearly behind.
std::size_t runner_up(const Row& row) {
  return *std::ranges::find_if(row.ranking, [&](std::size_t m) { return !contains(row.leaders, m); });
}

std::string lead_of(const std::vector<std::size_t>& leaders, const Rows& won, std::size_t all,
                    const std::vector<std::string>& names) {
  std::vector<std::string> who;
  for (const std::size_t m : leaders) who.push_back(names[m]);
  const Row& widest = *std::ranges::max(
      won, {}, [](const Row* row) { return factor_between(*row, row->ranking.front(), runner_up(*row)); });
  return fmt::format(
      "{} {} in {} of {}{} {}.", who.size() > 3 ? first_few(who, 2) : listed(who),
      who.size() == 1 ? "leads" : "share the lead", won.size(), counted(all, "headline figure"),
      won.size() == 1 ? ", which is" : ", most in",
      contrast(widest, widest.ranking.front(), runner_up(widest), " on " + names[runner_up(widest)]));
}

/// Each winner gets one sentence, however many figures it wins.
std::vector<std::string> leaders_among(const std::vector<std::string>& names, Rows rows) {
  std::erase_if(rows, [](const Row* row) { return !row->is_headline || row->ranking.size() < 2; });
  if (rows.empty()) return {"No two of these machines have a headline figure that is comparable."};
  std::map<std::vector<std::size_t>, Rows> wins;
  std::size_t level = 0;
  for (const Row* row : rows) {
    auto leaders = row->leaders;
    std::ranges::sort(leaders);
    if (leaders.size() == row->ranking.size()) {
      ++level;
    } else {
      wins[leaders].push_back(row);
    }
  }
  std::multimap<std::size_t, std::string, std::greater<>> by_wins;
  for (const auto& [leaders, won] : wins) by_wins.emplace(won.size(), lead_of(leaders, won, rows.size(), names));
  std::vector<std::string> sentences;
  for (const auto& one : by_wins) sentences.push_back(one.second);
  if (level > 0)
    sentences.push_back(
        fmt::format("No machine is clearly ahead in {} of {}.", level, counted(rows.size(), "headline figure")));
  for (std::size_t m = 0; m < names.size(); ++m) {
    if (std::ranges::none_of(rows, [&](const Row* row) { return contains(row->ranking, m); }))
      sentences.push_back(names[m] + " has none of these figures in a form that is comparable.");
  }
  return sentences;
}

}  // namespace

std::string divisor_of(const Comparison& comparison) {
  const auto divided = std::ranges::find_if(
      comparison.rows, [](const Row& row) { return !row.divisor.empty() && row.machines() > 1; });
  return divided == comparison.rows.end() ? "" : divided->divisor;
}

std::vector<std::string> highlights_of(const Comparison& comparison) {
  const std::string divisor = divisor_of(comparison);
  Rows rows;
  for (const auto& row : comparison.rows) {
    if (row.cards > 0 && row.divisor == divisor) rows.push_back(&row);
  }
  auto sentences = comparison.names.size() == 2 ? std::vector{second_against_first(comparison.names, rows)}
                                                : leaders_among(comparison.names, rows);
  for (auto& sentence : sentences) sentence.insert(0, divisor.empty() ? "" : "Counted " + divisor + ", ");
  return sentences;
}

}  // namespace hwlimits
