// What STREAM and BabelStream share. Both count useful bytes, as hwlimits does, and print the best of their
// repeats.
#pragma once

#include "importers/reading.hpp"

namespace hwlimits {

/// What the lines before the table say.
struct Setup {
  const char* tool;
  std::optional<double> array_bytes{};
  std::optional<double> threads{};
  /// How our ids start, and where; empty where the log does not show which memory was measured.
  std::string stem{};
  std::string place = host;
};

std::size_t decimals_of(const std::string& word);
/// `fastest` is the shortest time as printed. A digit lost from the rate would not fit it.
void add_kernel(const Log& log, std::size_t at, const Setup& setup, const std::string& name, double rate,
                const std::string& fastest, LogContents& contents);
void refuse_failed_validation(const Log& log, std::size_t from);
std::optional<double> first_number(const std::string& text);

}  // namespace hwlimits
