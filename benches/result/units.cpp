#include "result/units.hpp"

#include <charconv>
#include <cmath>
#include <vector>

#include "result/error.hpp"
#include "result/text.hpp"

namespace hwlimits {
namespace {

struct Scale {
  std::string symbol;
  double factor;
};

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

std::vector<Scale> printed_scales(std::string_view base_unit) {
  if (base_unit == unit::seconds) return {{"ns", 1e-9}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  if (base_unit == unit::bytes) return binary("B");
  if (base_unit == unit::rate) return decimal("/s");
  if (base_unit == unit::number) return {{"", 1}};
  return decimal(base_unit);
}

std::vector<Scale> accepted_scales(std::string_view base_unit) {
  auto scales = printed_scales(base_unit);
  if (base_unit == unit::seconds) append(scales, std::vector<Scale>{{"us", 1e-6}, {"min", 60}, {"h", 3600}});
  if (base_unit == unit::bandwidth) append(scales, binary("B/s"));
  if (base_unit == unit::bytes) {
    append(scales, decimal("B"));
    // Slurm and Docker read a bare K, M or G as binary.
    append(scales, prefixed({"", "K", "M", "G", "T"}, "", 1024));
  }
  return scales;
}

}  // namespace

std::string format_quantity(double value, std::string_view base_unit) {
  const auto scales = printed_scales(base_unit);
  const Scale* chosen = &scales.front();
  for (const auto& scale : scales) {
    if (std::abs(value) >= scale.factor * 0.9995) chosen = &scale;
  }
  const double scaled = value / chosen->factor;
  const double size = std::abs(scaled);
  int decimals = size >= 99.95 ? 0 : size >= 9.995 ? 1 : size >= 0.9995 ? 2 : 3;
  const bool countable = base_unit == unit::bytes || base_unit == unit::number;
  if (countable && scaled == std::round(scaled)) decimals = 0;
  return fmt::format("{:.{}f}{}{}", scaled, decimals, chosen->symbol.empty() ? "" : " ", chosen->symbol);
}

std::string format_bytes(Bytes bytes) { return format_quantity(static_cast<double>(bytes), unit::bytes); }

std::string format_percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

double parse_quantity(std::string_view text, std::string_view base_unit) {
  const std::string typed = trim(text);
  double number = 0;
  const auto parsed = std::from_chars(typed.data(), typed.data() + typed.size(), number);
  const std::string symbol = lower_case(trim(parsed.ptr));
  if (parsed.ec == std::errc() && number >= 0) {
    for (const auto& scale : accepted_scales(base_unit)) {
      const double value = number * scale.factor;
      if (lower_case(scale.symbol) == symbol && std::isfinite(value)) return value;
    }
  }
  const auto scales = printed_scales(base_unit);
  throw BadInput(R"(cannot read "{}": write a number and a unit, such as "1.5 {}")", printable(text),
                 scales[std::min<std::size_t>(3, scales.size() - 1)].symbol);
}

}  // namespace hwlimits
