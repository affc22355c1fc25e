#include "judge/lookup.hpp"

#include "support/text.hpp"

namespace hwlimits {
namespace {

std::optional<std::string> value_text_at(const Result& result, const std::string& id, const Place& place) {
  if (const Metric* metric = result.metric(id, place)) return fmt::format("{}", metric->figure.value);
  const Fact* fact = result.fact(FactId::stored(id), place);
  if (fact == nullptr) return {};
  if (const auto* names = std::get_if<Value::List>(&fact->value.data)) return join(*names, ",");
  const auto* number = std::get_if<double>(&fact->value.data);
  return number != nullptr ? fmt::format("{}", *number) : fact->value.text();
}

std::string hint_on(const Result& result, const std::string& id, const std::vector<Place>& asked) {
  for (const auto& gap : result.unmeasured) {
    if (gap.id == id && contains(asked, gap.on)) return ": " + gap.reason;
  }
  std::vector<std::string> places;
  std::vector<std::string> names;
  const auto note = [&](const auto& records) {
    for (const auto& record : records) {
      if (record.on.is_pair() && std::string_view(record.id) != id) continue;
      names.emplace_back(record.id);
      if (names.back() == id) places.push_back(record.on.text());
    }
  };
  note(result.metrics);
  note(result.facts);
  return places.empty() ? suggestion(id.substr(0, 100), names) : "; it has that at " + first_few(places, 4);
}

}  // namespace

Lookup look_up(const Result& result, const std::string& wanted) {
  const auto at = wanted.find('@');
  const std::string id = trim(wanted.substr(0, at));
  std::vector<Place> places{at == std::string::npos ? host : Place(trim(wanted.substr(at + 1)))};
  if (const auto gpus = result.gpus(); at == std::string::npos && !gpus.empty()) places.push_back(gpus.front());
  for (const auto& place : places) {
    if (auto text = value_text_at(result, id, place)) return {std::move(text)};
  }
  return {.why_absent = "has no " + wanted + hint_on(result, id, places)};
}

}  // namespace hwlimits
