// What STREAM and BabelStream share. Both count useful bytes, as hwlimits does, and print the best of their
// repeats.
#pragma once

#include "importers/reading.hpp"

namespace hwlimits {

/// What the lines before the table say.
struct StreamSetup {
  const char* tool;
  std::optional<double> array_bytes{};
  std::optional<double> threads{};
  /// How our ids start, and where; empty where the log does not show which memory was measured.
  std::string stem{};
  Place place = host;
  Fields conditions{};
};

/// Throws Damage unless one pass of the kernel at that rate takes the time as it is printed. A digit lost from the
/// rate would not fit.
void check_stream_rate(const Log& log, std::size_t at, const StreamSetup& setup, const std::string& kernel,
                       double rate, const std::string& seconds, double passes = 1);
Reading& add_stream_kernel(const StreamSetup& setup, const std::string& kernel, double rate, LogContents& contents);

}  // namespace hwlimits
