// Like cards in one machine against each other. They need no rating, and they show a fault that lies within a
// rating's wide bounds.
#include <algorithm>

#include "analysis/peers.hpp"
#include "judge/rules/examination.hpp"

namespace hwlimits {
namespace {

bool is_copy(const std::string& id) { return id == "gpu.h2d.pinned" || id == "gpu.d2h.pinned"; }

/// Whether nothing in how the two are built, set or measured explains a difference in that figure.
bool have_like_conditions(const Part& one, const Part& other, const std::string& id) {
  const auto agree_in = [&](std::initializer_list<FactId> facts) {
    return std::ranges::all_of(facts, [&](FactId fact) { return one.text(fact) == other.text(fact); });
  };
  const auto is_plain = [&](const Part& card) {
    const Metric* metric = card.metric(id);
    return metric != nullptr && metric->figure.value > 0 && !card.is_slice() && !card.holds("pcie.tunnel") &&
           !metric->conditions.contains("far_buffers") && !metric->conditions.contains("short_working_set");
  };
  if (!is_plain(one) || !is_plain(other)) return false;
  if (is_copy(id)) return agree_in({"pcie.generation", "pcie.width"});
  return agree_in({"gpu.units", "gpu.ecc", "gpu.power_limit"}) && is_card_set_slow(one) == is_card_set_slow(other);
}

/// A figure has one check, so this tightens the one that it has.
void hold_to_like_cards(const Examination& exam, const Part& card, Assessment& check) {
  std::vector<double> values;
  for (const Part* other : exam.cards_like(card)) {
    if (have_like_conditions(card, *other, check.id)) values.push_back(other->metric(check.id)->figure.value);
  }
  if (values.size() < 2) return;
  const Metric& own = *card.metric(check.id);
  const double usual = typical_of_like_parts(values);
  if (own.figure.at_best(Better::higher) * gross_slowdown >= usual) return;
  check.verdict = Verdict::fail;
  check.expected_low = usual / gross_slowdown;
  check.basis = fmt::format("the like cards in this machine give {}", format_quantity(usual, own.unit));
  const std::string advice =
      is_copy(check.id) ? "Look for other traffic on its link. " +
                              exam.on_site_remedy("Then swap it with one of them, to tell the card from its slot.")
                        : slow_card_advice(exam, card);
  check
      .explain(fmt::format("{}: {}, which is {} of what the like cards give", check.label, quantity_of(own),
                           format_percent(own.figure.value / usual)),
               advice)
      .losing(1 - own.figure.value / usual);
}

}  // namespace

double typical_of_like_parts(const std::vector<double>& rates) {
  // Of two, nothing but a fault makes one much the slower.
  if (rates.size() == 2) return std::ranges::max(rates);
  return norm_among(rates, {Better::higher, rates.size(), usual_least_difference}).typical;
}

void judge_like_cards(Examination& exam) {
  for (auto& check : exam.assessments) {
    const auto card = std::ranges::find(exam.cards, check.on, &Part::place);
    if (card != exam.cards.end() && check.is_measured && check.verdict != Verdict::fail)
      hold_to_like_cards(exam, *card, check);
  }
}

}  // namespace hwlimits
