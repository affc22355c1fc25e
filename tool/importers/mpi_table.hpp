// What OSU and IMB share: a table over message sizes. Both print the mean of half a round trip, and MB is 10^6
// bytes.
#pragma once

#include "importers/reading.hpp"

namespace hwlimits {

using Rows = std::vector<std::pair<double, double>>;

/// A launcher's remarks can start with a number too, as in "1 more process has sent".
bool is_row(const std::vector<std::string>& words);
/// Both tools print two decimals, so fewer mean that the line was cut.
double decimal_at(const Log& log, std::size_t at, const std::string& word);
void add_latency(LogContents& contents, const char* tool, const std::string& name, const Rows& rows, bool is_ours);
void add_peak(LogContents& contents, const char* tool, const std::string& name, const Rows& rows,
              const std::string& ours);

}  // namespace hwlimits
