// The tools whose text is read. A file is split into runs at the lines that mark them, and each run goes to its
// tool's reader.
#pragma once

#include "importers/reading.hpp"

namespace hwlimits {

/// In the order in which a run prints them, so that one out of order starts the next run. An excerpt may lack the
/// first ones.
enum class Mark {
  none,
  title,
  setup,
  table,
  /// A run has any number of these.
  section
};

struct TextFormat {
  Mark (*mark)(const Log& log, std::size_t at);
  /// A run reaches from its first mark to the next run, so others' chatter may lie within it and at its end.
  void (*read)(const Log& run, LogContents& contents);
  /// For a tool that users start once for each rank by mistake, or to fill a machine. Where such copies have mixed
  /// their lines, this gets the rest of the file, in place of all the tool's runs.
  void (*read_copies)(const Log& lines, LogContents& contents) = nullptr;
};

extern const TextFormat babelstream_format, bandwidth_test_format, clpeak_format, hpcc_format, hpl_format,
    imb_format, intel_linpack_format, lat_mem_rd_format, likwid_bench_format, mlc_format, nccl_tests_format,
    nvbandwidth_format, osu_format, stream_format;

/// Reads every run in the file. Throws BadInput where it gives no figure, or where a tool reports wrong results.
void read_log(const LogFile& file, LogContents& contents);

}  // namespace hwlimits
