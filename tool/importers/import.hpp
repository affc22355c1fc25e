#pragma once

#include "judge/vocabulary.hpp"

namespace hwlimits {

inline constexpr Bytes max_log_bytes = 32 * MiB;

struct LogFile {
  std::string source;
  std::string text;
};

/// Adds the logs' figures to `result`, and returns remarks on them. Throws BadInput that names the file and the
/// line.
std::vector<std::string> import_logs(const std::vector<LogFile>& files, const Vocabulary& vocabulary,
                                     Result& result);

}  // namespace hwlimits
