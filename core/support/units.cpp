#include "support/units.hpp"

#include <fmt/format.h>

#include <cmath>
#include <vector>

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

}  // namespace

std::vector<Scale> printed_scales(std::string_view base_unit) {
  if (base_unit == unit::seconds) return {{"ns", 1e-9}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  if (base_unit == unit::bytes) return binary("B");
  if (base_unit == unit::rate) return decimal("/s");
  if (base_unit == unit::number) return {{"", 1}};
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
  const auto [symbol, factor] = printed_scale(value, base_unit);
  const double scaled = value / factor;
  const double size = std::abs(scaled);
  int decimals = 3;
  for (const double next_digit : {0.9995, 9.995, 99.95}) {
    if (size >= next_digit) --decimals;
  }
  const bool countable = base_unit == unit::bytes || base_unit == unit::number;
  if (countable && scaled == std::round(scaled)) decimals = 0;
  return fmt::format("{:.{}f}{}{}", scaled, decimals, symbol.empty() ? "" : " ", symbol);
}

std::string format_bytes(Bytes bytes) { return format_quantity(static_cast<double>(bytes), unit::bytes); }

std::string format_percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

}  // namespace hwlimits
