#include "importers/reading.hpp"

namespace hwlimits {
namespace {

constexpr std::size_t max_losses = 1000;
constexpr std::size_t max_cards = 256;

}  // namespace

Reading& LogContents::add(const std::string& tool, const std::string& name, const char* base_unit, double value,
                          const char* statistic, const Place& on) {
  const bool is_time = std::string_view(base_unit) == unit::seconds;
  return readings.emplace_back(Reading{{.id = slug(tool) + "." + name,
                                        .on = on,
                                        .figure = {.value = value, .statistic = statistic},
                                        .unit = base_unit,
                                        .better = is_time ? Better::lower : Better::higher,
                                        .benchmark = slug(tool),
                                        .conditions = {{"imported_from", tool}}}});
}

Place LogContents::add_card(const Place& place, const std::string& name) {
  if (name.empty()) return place;
  const auto [card, is_new] = cards_.try_emplace({place, name}, place);
  if (!is_new) return card->second;
  if (cards_.size() > max_cards) throw BadInput("the logs name more than the limit of {} cards", max_cards);
  // CUDA_VISIBLE_DEVICES makes any card device 0.
  for (int index = 0; !taken_places_.insert(card->second).second; ++index)
    card->second = Place::gpu(place.family(), index);
  if (card->second != place)
    remarks.push_back(fmt::format("Another card is {} already, so {} is {} here.", place, name, card->second));
  facts.push_back({"gpu.name", card->second, name});
  return card->second;
}

void LogContents::remark(const Log& log, std::size_t at, const std::string& text) {
  if (told_.insert(text).second) remarks.push_back(log.origin(at) + ": warning: " + text);
}

void LogContents::leave_out(const Damage& damage, const char* part) {
  losses.emplace_back(damage, part);
  if (losses.size() > max_losses)
    throw BadInput("{}; more than the limit of {} parts are damaged", losses.front().first.what(), max_losses);
}

std::string slug(std::string_view name) {
  std::string plain = lower_case(name.substr(0, 200));
  std::replace_if(
      plain.begin(), plain.end(), [](char letter) { return !is_digit(letter) && (letter < 'a' || letter > 'z'); },
      ' ');
  const std::string joined = join(split(plain, ' '), "_");
  return joined.empty() ? "unnamed" : joined;
}

Curve size_curve(const char* base_unit, const Rows& rows) {
  Curve curve{.id = {}, .x_unit = unit::bytes, .unit = base_unit};
  for (const auto& [size, value] : rows) {
    if (value > 0) curve.points.push_back({size, {.value = value}});
  }
  return curve;
}

bool may_still_rise(const Rows& rates) {
  const auto half = std::find_if(rates.rbegin(), rates.rend(),
                                 [&](const auto& row) { return row.first <= rates.back().first / 2; });
  return half == rates.rend() || rates.back().second >= 1.05 * half->second;
}

Place gpu_at(std::int64_t index, std::string_view name) {
  return Place::gpu(mentions(name, "AMD|Radeon|Instinct|gfx|Vega") ? "hip" : "cuda", index);
}

}  // namespace hwlimits
