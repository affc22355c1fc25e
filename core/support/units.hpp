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
/// The rest are for people. A result holds every count a second as "1/s", and people name what is counted.
inline constexpr const char* operations = "FLOP";
inline constexpr const char* iops = "IOPS";
inline constexpr const char* messages = "msg/s";
inline constexpr const char* transfers = "T/s";
inline constexpr const char* watts = "W";
/// A number from 0 to 1 that is shown as a percentage.
inline constexpr const char* share = "%";
}  // namespace unit

/// The unit in which people write this metric's figures.
std::string display_unit(std::string_view id, const std::string& base_unit);

/// Of a metric, a curve or a description.
template <class Record>
std::string display_unit(const Record& record) {
  return display_unit(record.id, record.unit);
}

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
/// With all its digits, as a bound is written: "2.5 GB/s", "83,000 IOPS".
std::string format_bound(double value, const std::string& base_unit);
std::string format_bytes(Bytes bytes);
std::string format_percent(double share);

/// Reads text such as "512MiB" or "3.35 TB/s" as base units. Throws BadInput.
double parse_quantity(std::string_view text, std::string_view base_unit);

}  // namespace hwlimits
