// OSU Micro-Benchmarks.
#include <cmath>

#include "importers/mpi_table.hpp"

namespace hwlimits {
namespace {

std::string our_bandwidth_for(const std::string& test) {
  if (test == "bandwidth") return "mpi.bandwidth";
  return test == "bi_directional_bandwidth" ? "mpi.duplex" : "";
}

struct OsuTest {
  std::string title;
  bool on_device = false;
  bool is_time = false;
  std::size_t columns = 0;
  Rows rows{};

  void finish(LogContents& contents) {
    if (rows.empty()) return;
    const std::string name = slug(title) + (on_device ? "_device" : "");
    if (is_time) {
      add_latency(contents, "OSU", name, rows, name == "latency");
    } else {
      add_peak(contents, "OSU", name, rows, our_bandwidth_for(name));
    }
    rows.clear();
  }
};

void read_osu_row(const Log& log, std::size_t at, bool after_chatter, OsuTest& test) {
  const auto words = log.words(at);
  if (words.size() < 2 || (test.columns > 0 && words.size() != test.columns))
    at + 1 >= log.size() ? log.cut_off(at, "the last row is not whole")
                         : log.garbled(at, "the row has other columns than the rest");
  if (log.has(at, "Fail")) log.fail(at, "OSU's validation failed here, so its figures are void");
  test.columns = words.size();
  const double size = log.number(at, words[0]);
  const double value = decimal_at(log, at, words[1]);
  if (size != std::round(size) || (test.is_time && value == 0)) log.garbled(at, "this is no size and time");
  if (!test.rows.empty() && size <= test.rows.back().first)
    log.garbled(at, "the sizes do not rise, as when two runs write at once");
  if (!test.rows.empty() && after_chatter && size > std::max(1.0, 2 * test.rows.back().first))
    log.garbled(at - 1, "a row is missing here");
  test.rows.emplace_back(size, value * (test.is_time ? 1e-6 : 1e6));
}

}  // namespace

std::optional<std::size_t> read_osu(const Log& log, std::size_t at, LogContents& contents) {
  if (!log.line(at).starts_with("# OSU ") || !log.has(at, " Test")) return {};
  std::string title = log.after(at, "# OSU ");
  title = title.substr(0, title.rfind(" Test"));
  for (const char* lead : {"MPI ", "MPI-CUDA ", "MPI-ROCM ", "MPI-SYCL ", "MPI-OPENACC "}) {
    if (title.starts_with(lead)) title.erase(0, std::string_view(lead).size());
  }
  OsuTest test{title};
  const std::size_t before = contents.readings.size();
  bool in_table = false;
  bool after_chatter = false;
  // Another tool's banner ends the table as well.
  const auto ends = [&](std::size_t i) {
    return log.line(i).starts_with("# OSU ") || log.line(i).starts_with("#---") ||
           log.line(i).starts_with("------") || log.line(i).starts_with('{') || log.has(i, "BabelStream") ||
           log.has(i, "Bandwidth Test]") || log.has(i, "nvbandwidth");
  };
  for (++at; at < log.size(); ++at) {
    if (ends(at) && (!log.line(at).starts_with("------") || log.has(at + 1, "STREAM"))) break;
    if (log.line(at).starts_with("# Size")) {
      test.finish(contents);
      test.is_time = log.has(at, "(us)");
      in_table = true;
      if (!test.is_time && !log.has(at, "MB/s")) log.garbled(at, "the header names no unit that OSU uses");
    } else if (log.line(at).starts_with('#')) {
      if (log.has(at, "Datatype")) test.finish(contents);
      test.on_device = test.on_device || log.has(at, "DEVICE (D)") || log.has(at, "MANAGED");
    } else if (in_table && is_row(log.words(at))) {
      read_osu_row(log, at, std::exchange(after_chatter, false), test);
    } else {
      after_chatter = after_chatter || !log.line(at).empty();
      const bool died = log.has(at, "CANCELLED") || log.has(at, "exited on signal") ||
                        log.has(at, "BAD TERMINATION") || log.has(at, "MPI_ABORT");
      if (died && (test.rows.empty() || test.rows.back().first < MiB)) log.cut_off(at, "the run was killed here");
    }
  }
  test.finish(contents);
  if (contents.readings.size() == before) log.cut_off(at, "OSU's " + title + " test has no table of sizes");
  return at;
}

}  // namespace hwlimits
