#include "judge/cards.hpp"

#include <cmath>
#include <set>

#include "analysis/peers.hpp"
#include "judge/facts.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Only figures that mean the same are held against each other.
std::set<const Metric*> odd_card_figures(const std::vector<const Metric*>& metrics, const MetricSpec& spec,
                                         const Result& result) {
  std::map<std::tuple<std::string, Better, Fields>, std::vector<const Metric*>> alike;
  for (const Metric* metric : metrics) {
    // Another tool's test may depend on a card's neighbours, and a log that names no cards may be of several
    // models.
    const bool is_unfit =
        (keeps_tools_name(*metric) && !metric->conditions.contains("card_alone")) ||
        (metric->conditions.contains("imported_from") && result.fact("gpu.name", metric->on) == nullptr);
    if (metric->better != Better::neither && metric->figure.value > 0 && !is_unfit)
      alike[{metric->unit, metric->better, setup_of(*metric, spec, result)}].push_back(metric);
  }
  std::set<const Metric*> odd;
  for (const auto& [setup, peers] : alike) {
    std::vector<double> values;
    for (const Metric* metric : peers) values.push_back(metric->figure.value);
    const Better better = peers.front()->better;
    const Norm norm = norm_among(values, {better, peers.size(), spec.least_difference});
    for (const Metric* metric : peers) {
      Readings readings;
      readings.add(metric->figure, better);
      if (norm.is_slow(readings) && metric->figure.value >= spec.harmless_below) odd.insert(metric);
    }
  }
  return odd;
}

CardRow card_row(const std::string& id, const std::vector<Place>& places, const Result& result,
                 const Vocabulary& vocabulary) {
  CardRow row;
  std::vector<const Metric*> measured;
  for (const auto& place : places) {
    const Metric* metric = result.metric(id, place);
    row.figures.push_back({metric});
    if (metric != nullptr) measured.push_back(metric);
  }
  const auto odd = odd_card_figures(measured, vocabulary.spec_of(id), result);
  for (auto& figure : row.figures) figure.is_odd = odd.contains(figure.metric);
  std::erase_if(measured, [&](const Metric* metric) { return odd.contains(metric); });
  std::stable_sort(measured.begin(), measured.end(),
                   [](const Metric* a, const Metric* b) { return a->figure.value < b->figure.value; });
  row.usual = measured[measured.size() / 2];
  return row;
}

/// One run has too few dips to learn their reach from. This is over twice the least loss that is odd.
constexpr double gross_for_a_card = 0.23;

/// A card has some fifty figures and noise has a long tail, so a minor figure that dips alone marks nothing, unless
/// the loss is gross.
void excuse_lone_dips(LikeCards& group, const Vocabulary& vocabulary) {
  for (std::size_t card = 0; card < group.places.size(); ++card) {
    const auto is_odd = [&](const CardRow& row) { return row.figures[card].is_odd; };
    if (std::count_if(group.rows.begin(), group.rows.end(), is_odd) != 1) continue;
    CardRow& row = *std::find_if(group.rows.begin(), group.rows.end(), is_odd);
    const Norm usual{.typical = row.usual->figure.value, .better = row.usual->better};
    const bool is_gross = usual.loss(row.figures[card].metric->figure.value) > gross_for_a_card;
    row.figures[card].is_odd = is_gross || vocabulary.spec_of(row.usual->id).headline != Headline::no;
  }
}

/// A burn-in leaves curves only, and a dead card only failures.
bool has_card_records(const Result& result, const Place& place) {
  const auto is_here = [&](const auto& record) { return record.on == place; };
  const auto failed_here = [&](const BenchmarkRun& run) { return is_here(run) && run.status == Status::failed; };
  return std::any_of(result.metrics.begin(), result.metrics.end(), is_here) ||
         std::any_of(result.benchmarks.begin(), result.benchmarks.end(), failed_here) ||
         std::any_of(result.curves.begin(), result.curves.end(), is_here);
}

std::vector<std::string> failed_only_here(const Place& place, const LikeCards& group, const Result& result) {
  std::vector<std::string> ids;
  for (const auto& run : result.benchmarks) {
    if (run.on != place || run.status != Status::failed) continue;
    const auto ran_on_peer = [&](const BenchmarkRun& other) {
      return other.id == run.id && other.status == Status::ok && contains(group.places, other.on);
    };
    if (std::any_of(result.benchmarks.begin(), result.benchmarks.end(), ran_on_peer)) ids.push_back(run.id);
  }
  return ids;
}

CardOddities oddities_at(const Place& place, const LikeCards& group, const Result& result) {
  // An idle link drops to a lower generation, so that is not among what like cards must share.
  static const FactId shared[]{"gpu.memory", "gpu.units", "gpu.driver", "gpu.ecc", "gpu.mig", "pcie.width"};
  CardOddities oddities{failed_only_here(place, group, result), {}};
  for (const FactId& id : shared) {
    const Fact* own = result.fact(id, place);
    const Fact* usual = usual_card_fact(result, id, group.places);
    if (own != nullptr && !same_value(*own, *usual)) oddities.facts.emplace_back(own, usual);
  }
  return oddities;
}

}  // namespace

bool LikeCards::is_odd(std::size_t card) const {
  return !oddities[card].failed.empty() || !oddities[card].facts.empty() ||
         std::ranges::any_of(rows, [&](const CardRow& row) { return row.figures[card].is_odd; });
}

const Fact* usual_card_fact(const Result& result, FactId id, const std::vector<Place>& places) {
  std::vector<const Fact*> facts;
  for (const auto& place : places) {
    if (const Fact* fact = result.fact(id, place)) facts.push_back(fact);
  }
  const auto standing = [&](const Fact* fact) {
    const auto is_same = [&](const Fact* other) { return same_value(*fact, *other); };
    return std::pair(std::count_if(facts.begin(), facts.end(), is_same), fact->value);
  };
  const auto most = std::max_element(facts.begin(), facts.end(),
                                     [&](const Fact* a, const Fact* b) { return standing(a) < standing(b); });
  return most == facts.end() ? nullptr : *most;
}

bool are_like_cards(const Result& result, const Place& one, const Place& other) {
  return one.family() == other.family() && result.fact_text("gpu.name", one) == result.fact_text("gpu.name", other);
}

std::vector<Place> card_places(const Result& result) {
  auto places = result.devices();
  for (const auto& place : result.gpus()) {
    if (!contains(places, place)) places.push_back(place);
  }
  return places;
}

std::vector<LikeCards> like_cards(const Result& result, const Vocabulary& vocabulary) {
  std::vector<LikeCards> groups;
  for (const auto& place : card_places(result)) {
    if (place == host || !has_card_records(result, place)) continue;
    const auto same = std::find_if(groups.begin(), groups.end(), [&](const LikeCards& group) {
      return are_like_cards(result, group.places.front(), place);
    });
    (same != groups.end() ? *same : groups.emplace_back()).places.push_back(place);
  }
  std::erase_if(groups, [](const LikeCards& group) { return group.places.size() < 2; });
  for (auto& group : groups) {
    std::ranges::sort(group.places, natural_less, &Place::text);
    std::set<std::string> seen;
    for (const auto& metric : result.metrics) {
      if (contains(group.places, metric.on) && seen.insert(metric.id).second)
        group.rows.push_back(card_row(metric.id, group.places, result, vocabulary));
    }
    excuse_lone_dips(group, vocabulary);
    for (const auto& place : group.places) group.oddities.push_back(oddities_at(place, group, result));
  }
  return groups;
}

}  // namespace hwlimits
