#pragma once

#include "judge/vocabulary.hpp"

namespace hwlimits {

inline constexpr Bytes max_log_bytes = 32 * MiB;

inline constexpr const char* known_logs =
    "OSU, IMB, nccl-tests, STREAM, BabelStream, HPL, HPC Challenge, Intel MLC, likwid-bench, lat_mem_rd, clpeak, "
    "bandwidthTest, nvbandwidth, the JSON of fio and Google Benchmark, and a table of bytes and nanoseconds";

struct LogFile {
  std::string source;
  std::string text;
};

/// The user's word, for logs that do not say.
enum class RanOn { unknown, cpu, gpu };

/// Whether it shows the run of a known tool, even one that failed or is cut off.
bool is_log(const LogFile& file);

/// Adds the logs' figures to `result`, and returns remarks on them. Throws BadInput that names the file and the
/// line.
std::vector<std::string> import_logs(const std::vector<LogFile>& files, const Vocabulary& vocabulary,
                                     Result& result, RanOn ran_on = RanOn::unknown);

}  // namespace hwlimits
