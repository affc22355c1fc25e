#include "result/result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "support/text.hpp"

namespace hwlimits {
namespace {

template <class Items>
auto* find_at(Items& items, const auto& id, const Place& on) {
  const auto found =
      std::find_if(items.begin(), items.end(), [&](const auto& item) { return item.id == id && item.on == on; });
  return found == items.end() ? nullptr : &*found;
}

}  // namespace

std::optional<double> Value::number() const {
  if (const auto* count = std::get_if<std::int64_t>(&data)) return static_cast<double>(*count);
  if (const auto* real = std::get_if<double>(&data)) return *real;
  return {};
}

std::string Value::text() const {
  if (const auto* flag = std::get_if<bool>(&data)) return *flag ? "yes" : "no";
  if (const auto* count = std::get_if<std::int64_t>(&data)) return std::to_string(*count);
  if (const auto* real = std::get_if<double>(&data)) return fmt::format("{:.4g}", *real);
  if (const auto* list = std::get_if<List>(&data)) return join(*list, ", ");
  return std::get<std::string>(data);
}

std::optional<double> number_in(const Fields& fields, const std::string& key) {
  const auto found = fields.find(key);
  return found == fields.end() ? std::nullopt : found->second.number();
}

std::string text_in(const Fields& fields, const std::string& key) {
  const auto found = fields.find(key);
  return found == fields.end() ? "" : found->second.text();
}

const char* name_of(Better better) {
  return std::array{"higher", "lower", "neither"}.at(static_cast<std::size_t>(better));
}
const char* name_of(Status status) {
  return std::array{"ok", "skipped", "failed"}.at(static_cast<std::size_t>(status));
}

void note_surroundings(Metric& metric) {
  const Surroundings seen = std::exchange(metric.figure.seen, {});
  for (const char* key : {"ran_alone", "disturbed", "lost_time", "lost_slots"}) metric.conditions.erase(key);
  if (seen.was_alone) metric.conditions["ran_alone"] = true;
  if (seen.is_disturbed())
    metric.conditions.insert({{"disturbed", true}, {"lost_time", seen.lost_time}, {"lost_slots", seen.lost_slots}});
}

Surroundings surroundings_of(const Metric& metric) {
  return {.lost_time = number_in(metric.conditions, "lost_time").value_or(0),
          .lost_slots = number_in(metric.conditions, "lost_slots").value_or(0),
          .was_alone = metric.conditions.contains("ran_alone")};
}

void cut_interval_at_limit(Metric& metric) {
  Figure& figure = metric.figure;
  if (metric.limit && figure.value <= metric.limit && figure.high > metric.limit) figure.high = metric.limit;
}

const Metric* Result::metric(std::string_view id, const Place& on) const { return find_at(metrics, id, on); }
const Curve* Result::curve(CurveId id, const Place& on) const { return find_at(curves, id, on); }

const Fact* Result::fact(FactId id, const Place& on) const { return find_at(facts, id, on); }

std::optional<double> Result::fact_number(FactId id, const Place& on) const {
  const Fact* fact = find_at(facts, id, on);
  return fact != nullptr ? fact->value.number() : std::nullopt;
}

std::string Result::fact_text(FactId id, const Place& on) const {
  const Fact* fact = find_at(facts, id, on);
  return fact != nullptr ? fact->value.text() : "";
}

const Finding* Result::finding(std::string_view id) const {
  const auto found = std::ranges::find(findings, id, &Finding::id);
  return found == findings.end() ? nullptr : &*found;
}

std::vector<Place> Result::devices() const {
  std::vector<Place> places;
  for (const auto& fact : facts) {
    if (fact.id == "gpu.name") places.push_back(fact.on);
  }
  return places;
}

std::vector<Place> Result::gpus() const {
  auto places = devices();
  for (const auto& metric : metrics) {
    if (metric.on.is_gpu() && !contains(places, metric.on)) places.push_back(metric.on);
  }
  std::erase_if(places, [&](const Place& place) { return fact_text("gpu.kind", place) == "cpu"; });
  return places;
}

void Result::set(Fact fact) {
  if (Fact* earlier = find_at(facts, fact.id, fact.on)) {
    *earlier = std::move(fact);
  } else {
    facts.push_back(std::move(fact));
  }
}

void Result::absorb(const Result& part) {
  for (const auto& fact : part.facts) set(fact);
  append(metrics, part.metrics);
  append(curves, part.curves);
  append(unmeasured, part.unmeasured);
}

}  // namespace hwlimits
