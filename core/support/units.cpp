#include "support/units.hpp"

#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "support/text.hpp"

namespace hwlimits {
namespace {

std::vector<Scale> prefixed(const std::vector<std::string>& prefixes, std::string_view symbol, double step) {
  std::vector<Scale> scales;
  double factor = 1;
  for (const auto& prefix : prefixes) {
    scales.push_back({prefix + std::string(symbol), factor});
    factor *= step;
  }
  return scales;
}

std::vector<Scale> decimal(std::string_view symbol) {
  return prefixed({"", "k", "M", "G", "T", "P"}, symbol, 1000);
}
std::vector<Scale> binary(std::string_view symbol) { return prefixed({"", "Ki", "Mi", "Gi", "Ti"}, symbol, 1024); }

/// These take no prefix.
bool is_counted_in_full(std::string_view symbol) { return symbol == unit::iops || symbol == unit::messages; }

std::string with_thousands_marked(std::string number) {
  constexpr std::size_t group = 3;
  const std::size_t start = number.starts_with('-') ? 1 : 0;
  const std::size_t end = std::min(number.find_first_not_of("0123456789", start), number.size());
  for (std::size_t at = end; at > start + group; at -= group) number.insert(at - group, ",");
  return number;
}

}  // namespace

std::string display_unit(std::string_view id, const std::string& base_unit) {
  if (base_unit != unit::rate) return base_unit;
  // By the name, which old results and imported figures have too.
  const auto parts = split(id, '.');
  if (contains(parts, "iops")) return unit::iops;
  if (contains(parts, "message_rate")) return unit::messages;
  return id.starts_with("ram.") && id.ends_with("speed") ? unit::transfers : base_unit;
}

std::vector<Scale> printed_scales(std::string_view base_unit) {
  if (base_unit == unit::seconds) return {{"ns", 1e-9}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  if (base_unit == unit::bytes) return binary("B");
  if (base_unit == unit::rate) return decimal("/s");
  if (base_unit == unit::number) return {{"", 1}};
  if (base_unit == unit::transfers) return {{"MT/s", 1e6}};
  if (is_counted_in_full(base_unit) || base_unit == "°C" || base_unit == unit::watts)
    return {{std::string(base_unit), 1}};
  return decimal(base_unit);
}

Scale printed_scale(double value, std::string_view base_unit) {
  const auto scales = printed_scales(base_unit);
  const Scale* chosen = &scales.front();
  for (const auto& scale : scales) {
    if (std::abs(value) >= scale.factor * 0.9995) chosen = &scale;
  }
  return *chosen;
}

std::string usual_symbol(std::string_view base_unit) {
  const auto scales = printed_scales(base_unit);
  return scales[std::min<std::size_t>(base_unit == unit::seconds || base_unit == unit::rate ? 1 : 3,
                                      scales.size() - 1)]
      .symbol;
}

std::string format_quantity(double value, std::string_view base_unit) {
  if (base_unit == unit::share) return format_percent(value);
  const auto [symbol, factor] = printed_scale(value, base_unit);
  const double scaled = value / factor;
  const double size = std::abs(scaled);
  int decimals = 3;
  for (const double next_digit : {0.9995, 9.995, 99.95}) {
    if (size >= next_digit) --decimals;
  }
  if (is_counted_in_full(base_unit) && size >= 999.5) {
    const double step = std::pow(10, std::floor(std::log10(size)) - 2);
    return format_bound(std::round(value / step) * step, std::string(base_unit));
  }
  const bool countable =
      base_unit == unit::bytes || base_unit == unit::number || base_unit == "°C" || base_unit == unit::watts;
  if (countable && scaled == std::round(scaled)) decimals = 0;
  return fmt::format("{:.{}f}{}{}", scaled, decimals, symbol.empty() ? "" : " ", symbol);
}

std::string format_bound(double value, const std::string& base_unit) {
  const auto [symbol, factor] = printed_scale(value, base_unit);
  const std::string number = fmt::format("{:.12g}", value / factor);
  return trim((is_counted_in_full(base_unit) ? with_thousands_marked(number) : number) + " " + symbol);
}

std::string format_bytes(Bytes bytes) { return format_quantity(static_cast<double>(bytes), unit::bytes); }

std::string format_percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

}  // namespace hwlimits
