// Quantities as people type them. Letter case is forgiven, except where it tells bits from bytes.
#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "support/error.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

/// In lower case.
using Symbols = std::map<std::string, double>;

Symbols prefixed(const std::vector<std::string>& stems, bool with_binary, double factor = 1) {
  Symbols symbols;
  for (const auto& stem : stems) {
    symbols[stem] = factor;
    int power = 0;
    for (const char prefix : std::string_view("kmgtp")) {
      symbols[prefix + stem] = factor * std::pow(1000, ++power);
      if (with_binary) symbols[prefix + ("i" + stem)] = factor * std::pow(1024, power);
    }
  }
  return symbols;
}

const std::map<std::string, Symbols, std::less<>>& known_units() {
  static const auto known = [] {
    std::map<std::string, Symbols, std::less<>> units{
        {unit::seconds,
         {{"ns", 1e-9},
          {"nsec", 1e-9},
          {"µs", 1e-6},
          {"µsec", 1e-6},
          {"us", 1e-6},
          {"usec", 1e-6},
          {"ms", 1e-3},
          {"msec", 1e-3},
          {"s", 1},
          {"sec", 1},
          {"m", 60},
          {"min", 60},
          {"h", 3600}}},
        {unit::bytes, prefixed({"b", "byte", "bytes"}, true)},
        {unit::bandwidth, prefixed({"b/s", "b/sec", "bps", "byte/s", "bytes/s", "bytes/sec"}, true)},
        {unit::flops, prefixed({"flop/s", "flops", "flops/s"}, false)},
        {unit::operations, prefixed({"", "flop", "flops"}, false)},
        {unit::hertz, prefixed({"hz"}, false)},
        {unit::rate, prefixed({"", "/s", "iops", "ops/s", "msg/s", "t/s"}, false)},
        {unit::number, prefixed({""}, false)}};
    units[unit::bandwidth].merge(prefixed({"bit/s", "bits/s", "bit/sec", "bits/sec"}, true, 0.125));
    units[unit::rate]["1/s"] = 1;
    // Alone, the T is the prefix: nobody counts single transfers.
    units[unit::rate]["t/s"] = 1e12;
    units[unit::number]["%"] = 0.01;
    // Slurm and Docker read a bare K, M or G as binary.
    units[unit::bytes].merge(Symbols{{"", 1}, {"k", KiB}, {"m", MiB}, {"g", GiB}, {"t", 1024 * GiB}});
    return units;
  }();
  return known;
}

const char* kind_of(std::string_view base_unit) {
  static const std::map<std::string_view, const char*> kinds{{unit::seconds, "a time"},
                                                             {unit::bytes, "a size"},
                                                             {unit::bandwidth, "a bandwidth"},
                                                             {unit::flops, "a FLOP rate"},
                                                             {unit::operations, "a count of operations"},
                                                             {unit::hertz, "a frequency"},
                                                             {unit::rate, "a rate"}};
  return kinds.contains(base_unit) ? kinds.at(base_unit) : "a plain number";
}

/// "Gb" is strictly bits but as often a slip for bytes, and nobody agrees on "gbps". All in lower case, "gb/s" is
/// bytes.
void refuse_bits_or_bytes(const std::string& number, const std::string& symbol, std::string_view base_unit) {
  const auto at = symbol.find('b');
  if (at == std::string::npos || (base_unit != unit::bytes && base_unit != unit::bandwidth) ||
      lower_case(symbol).find("byte") != std::string::npos || lower_case(symbol).find("bit") != std::string::npos ||
      (symbol == lower_case(symbol) && !symbol.ends_with("bps"))) {
    return;
  }
  std::string prefix = symbol.substr(0, at);
  if (!prefix.empty() && prefix != "k") prefix.front() = static_cast<char>(std::toupper(prefix.front()));
  if (base_unit == unit::bytes)
    throw BadInput(R"("{0} {1}" would be bits; write "{0} {2}B" for bytes)", number, symbol, prefix);
  throw BadInput(R"("{0} {1}" could be bits or bytes; write "{0} {2}B/s" or "{0} {2}bit/s")", number, symbol,
                 prefix);
}

/// Nobody counts thousandths of a request, so in "132,000 IOPS" the mark can only stand between thousands.
std::string without_thousands_marks(const std::string& typed) {
  const std::size_t end = std::min(typed.find_first_not_of("0123456789,.' "), typed.size());
  const std::string number = trim(typed.substr(0, end));
  const std::string symbol = typed.substr(end);
  const std::size_t first_mark = number.find_first_not_of("0123456789");
  const bool has_prefix = !contains(std::array{"", "iops", "msg/s", "/s"}, lower_case(symbol));
  if (has_prefix || first_mark == 0 || first_mark > 3 || number.starts_with('0')) return typed;
  const auto groups = split(number, number[first_mark]);
  const auto is_three_digits = [](const std::string& group) {
    return group.size() == 3 && std::all_of(group.begin(), group.end(), is_digit);
  };
  if (groups.size() < 2 || !std::all_of(groups.begin() + 1, groups.end(), is_three_digits)) return typed;
  if (number[first_mark] == '.')
    throw BadInput(R"(the dot in "{}" could mark thousands or decimals; write "{}" or "{}")", typed,
                   replaced(typed, ".", ""), trim(groups.front() + " " + symbol));
  return join(groups, "") + " " + symbol;
}

}  // namespace

double parse_quantity(std::string_view text, std::string_view base_unit) {
  const bool is_count = base_unit == unit::iops || base_unit == unit::messages;
  const std::string_view stored_unit = is_count || base_unit == unit::transfers ? unit::rate : base_unit;
  const std::string plain = trim(replaced(with_plain_spaces(std::string(text)), "μ", "µ"));
  const std::string typed = is_count ? without_thousands_marks(plain) : plain;
  double number = 0;
  const auto parsed = std::from_chars(typed.data(), typed.data() + typed.size(), number);
  const std::string digits(typed.data(), parsed.ptr);
  const std::string symbol = replaced(typed.substr(digits.size()), " ", "");
  const std::string example = trim((base_unit == stored_unit ? "1.5 " : "4800 ") + usual_symbol(base_unit));
  if (parsed.ec == std::errc() && symbol.size() > 1 && symbol[0] == ',' && is_digit(symbol[1])) {
    throw BadInput(R"(the comma in "{}" could mark thousands or decimals; write "{}" or "{}")", typed,
                   replaced(typed, ",", ""), replaced(typed, ",", "."));
  }
  if (parsed.ec == std::errc() && !std::signbit(number) && std::isfinite(number)) {
    const auto own = known_units().find(stored_unit);
    const Symbols symbols = own != known_units().end() ? own->second : Symbols{{lower_case(stored_unit), 1}};
    if (const auto found = symbols.find(lower_case(symbol));
        found != symbols.end() && std::isfinite(number * found->second)) {
      refuse_bits_or_bytes(digits, symbol, stored_unit);
      return number * found->second;
    }
    for (const auto& [other, others] : known_units()) {
      if (symbol.size() > 1 || symbol == "s") {
        if (other != stored_unit && other != unit::operations && others.contains(lower_case(symbol)))
          throw BadInput(R"("{}" is {}, and this needs {}, such as "{}")", typed, kind_of(other),
                         kind_of(stored_unit), example);
      }
    }
  }
  throw BadInput(R"(cannot read "{}": write a number{}, such as "{}")", text,
                 stored_unit == unit::number ? "" : " and a unit", example);
}

}  // namespace hwlimits
