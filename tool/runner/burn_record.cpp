#include "runner/burn_record.hpp"

#include <array>
#include "support/text.hpp"

namespace hwlimits {
namespace {

struct BurnQuantity {
  const char* key;
  const char* unit;
  CurveId on_host;
  CurveId on_card;
  const char* host_label;
  const char* card_label;
};

/// A result has no unit for the last two, so their labels name it.
const std::array<BurnQuantity, 5> burn_quantities{
    {{"flops", unit::flops, "burn.cpu.flops", "burn.gpu.flops", "CPU arithmetic", "GPU arithmetic"},
     {"bandwidth", unit::bandwidth, "burn.ram.bandwidth", "burn.gpu.bandwidth", "RAM traffic",
      "GPU memory traffic"},
     {"clock", unit::hertz, "burn.cpu.clock", "burn.gpu.clock", "CPU clock", "GPU clock"},
     {"temperature", unit::number, "burn.cpu.temperature", "burn.gpu.temperature", "CPU temperature in °C",
      "GPU temperature in °C"},
     {"power", unit::number, "burn.cpu.power", "burn.gpu.power", "CPU power in W", "GPU power in W"}}};

/// Workers report these for all the time since their start.
const std::map<std::string, FactId> burn_totals{{"answers", FactId("burn.answers")},
                                                {"wrong_answers", FactId("burn.wrong_answers")},
                                                {"reads", FactId("burn.reads")},
                                                {"wrong_reads", FactId("burn.wrong_reads")},
                                                {"memory_size", FactId("burn.memory_size")},
                                                {"matrix_load", FactId("burn.matrix_load")},
                                                {"cpu_share", FactId("burn.cpu_share")},
                                                {"broke_off", FactId("burn.broke_off")}};

}  // namespace

BurnRecord::BurnRecord(const Result& inventory) : cpu_devices_(inventory.devices()) {
  std::erase_if(cpu_devices_, [&](const auto& place) { return inventory.fact_text("gpu.kind", place) != "cpu"; });
}

void BurnRecord::take(const LiveReading& reading, double seconds) {
  for (const auto& quantity : burn_quantities) {
    if (const auto value = reading.at(quantity.key)) series_[{reading.place, quantity.key}].add(seconds, *value);
  }
  for (const auto& [key, id] : burn_totals) {
    if (const auto total = reading.at(key)) totals_[{reading.place, key}] = *total;
  }
}

void BurnRecord::add_to(Result& result) const {
  for (const auto& [key, total] : totals_) {
    const FactId id = burn_totals.at(key.second);
    result.set({id, key.first, id == "burn.cpu_share" ? Value(total) : Value(std::llround(total))});
  }
  for (const auto& quantity : burn_quantities) {
    for (const auto& [key, series] : series_) {
      if (key.second != quantity.key) continue;
      const bool is_host = key.first == host;
      std::string label = is_host ? quantity.host_label : quantity.card_label;
      if (contains(cpu_devices_, key.first)) label = replaced(label, "GPU", "CPU device's");
      result.curves.push_back({.id = is_host ? quantity.on_host : quantity.on_card,
                               .on = key.first,
                               .label = label,
                               .x_unit = unit::seconds,
                               .unit = quantity.unit,
                               .benchmark = is_host ? "burn-cpu" : "burn-gpu",
                               .points = series.points()});
    }
  }
}

std::string BurnRecord::status() const {
  std::vector<std::string> parts;
  for (const bool is_host : {true, false}) {
    std::size_t places = 0;
    double flops = 0;
    std::optional<double> hottest;
    for (const auto& [key, series] : series_) {
      if ((key.first == host) != is_host) continue;
      if (key.second == "temperature") hottest = std::max(hottest, std::optional(series.latest()));
      if (key.second != "flops") continue;
      ++places;
      flops += series.latest();
    }
    if (places == 0) continue;
    parts.push_back(
        fmt::format("{} {}{}", is_host ? "CPU" : counted(places, cpu_devices_.empty() ? "GPU" : "device"),
                    format_quantity(flops, unit::flops), hottest ? fmt::format(", {:.0f} °C", *hottest) : ""));
  }
  const auto at_fault = places_at_fault();
  if (parts.empty() && at_fault.empty()) return "starting";
  // Bad news goes first, where a narrow terminal does not cut it off.
  parts.insert(parts.begin(), at_fault.empty() ? "no errors" : "ERRORS on " + first_few(texts_of(at_fault), 3));
  return join(parts, "; ");
}

std::vector<Place> BurnRecord::places_at_fault() const {
  std::vector<Place> places;
  for (const auto& [key, total] : totals_) {
    if (key.second.starts_with("wrong_") && total > 0) places.push_back(key.first);
  }
  sort_and_dedupe(places);
  return places;
}

std::string stopwatch_text(double seconds) {
  const auto whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace hwlimits
