// What `compare --profile` adds.
#include <cmath>

#include "render/outputs.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits::profiling {
namespace {

std::string bracket_text(const std::optional<Bracket>& time) {
  if (!time || (time->low == 0 && std::isinf(time->high))) return "not known";
  const std::string low = format_quantity(time->low, unit::seconds);
  if (std::isinf(time->high)) return low + " or more";
  return time->high > time->low ? low + " to " + format_quantity(time->high, unit::seconds) : low;
}

Json bracket_json(const std::optional<Bracket>& time) {
  return time ? Json{{"low", time->low}, {"high", std::isinf(time->high) ? Json() : Json(time->high)}} : Json();
}

}  // namespace

void add_forecasts(Document& document, const Forecasts& forecasts) {
  Table table{{"bound", "goes as", "profiled"}};
  table.key_columns = 1;
  for (const Forecast& forecast : forecasts.machines) table.header.emplace_back(forecast.machine);
  for (std::size_t place = 0; place < forecasts.demands.parts.size(); ++place) {
    const Demand& part = forecasts.demands.parts[place];
    if (!forecasts.demands.matters(part)) continue;
    const std::string cpus = part.busy_cpus >= 1.5 ? fmt::format(", {:.0f} CPUs", part.busy_cpus) : "";
    table.add({bound_name(part.resource) + cpus, part.metrics.empty() ? "-" : first_few(part.metrics, 2),
               format_quantity(part.seconds, unit::seconds)});
    for (const Forecast& forecast : forecasts.machines)
      table.rows.back().cells.emplace_back(bracket_text(forecast.parts[place]));
  }
  table.add({"the whole run", "", format_quantity(forecasts.demands.seconds, unit::seconds)});
  for (const Forecast& forecast : forecasts.machines)
    table.rows.back().cells.emplace_back(bracket_text(forecast.seconds));
  document.add({"The time of " + shortened(printable(forecasts.program), 60)}, table);
  document.list("", forecasts.notes);
  for (const auto& finding : forecasts.findings) document.say(finding);
}

Json forecasts_json(const Forecasts& forecasts) {
  const auto part_json = [](const Demand& part) {
    return Json{{"bound", bound_name(part.resource)}, {"seconds", part.seconds}, {"metrics", part.metrics}};
  };
  const auto machine_json = [](const Forecast& forecast) {
    return Json{{"name", forecast.machine},
                {"seconds", bracket_json(forecast.seconds)},
                {"parts", list_of(forecast.parts, bracket_json)}};
  };
  return {{"program", forecasts.program},
          {"seconds", forecasts.demands.seconds},
          {"parts", list_of(forecasts.demands.parts, part_json)},
          {"machines", list_of(forecasts.machines, machine_json)},
          {"findings", forecasts.findings},
          {"notes", forecasts.notes}};
}

}  // namespace hwlimits::profiling
