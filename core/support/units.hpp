#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hwlimits {

using Bytes = std::uint64_t;
inline constexpr Bytes KiB = 1024;
inline constexpr Bytes MiB = 1024 * KiB;
inline constexpr Bytes GiB = 1024 * MiB;

/// The result file's base units.
namespace unit {
inline constexpr const char* seconds = "s";
inline constexpr const char* bytes = "B";
inline constexpr const char* bandwidth = "B/s";
inline constexpr const char* flops = "FLOP/s";
inline constexpr const char* hertz = "Hz";
inline constexpr const char* rate = "1/s";
inline constexpr const char* number = "1";
/// Only for people: no figure in a result has it.
inline constexpr const char* operations = "FLOP";
}  // namespace unit

struct Scale {
  std::string symbol;
  double factor;
};

/// From the smallest.
std::vector<Scale> printed_scales(std::string_view base_unit);
Scale printed_scale(double value, std::string_view base_unit);
/// For an example in a message.
std::string usual_symbol(std::string_view base_unit);

/// Three significant digits under the fitting prefix: binary for sizes, decimal for the rest.
std::string format_quantity(double value, std::string_view base_unit);
std::string format_bytes(Bytes bytes);
std::string format_percent(double share);

/// Reads text such as "512MiB" or "3.35 TB/s" as base units. Throws BadInput.
double parse_quantity(std::string_view text, std::string_view base_unit);

}  // namespace hwlimits
