// OSU Micro-Benchmarks and Intel MPI Benchmarks. Both print the mean of half a round trip, and MB is 10^6 bytes.
#include <cmath>

#include "importers/reading.hpp"

namespace hwlimits {
namespace {

using Rows = std::vector<std::pair<double, double>>;

/// A launcher's remarks can start with a number too, as in "1 more process has sent".
bool is_row(const std::vector<std::string>& words) {
  if (words.empty() || !is_digit(words[0][0])) return false;
  const bool is_size = words[0].find_first_not_of("0123456789") == std::string::npos;
  if (words.size() == 1) return words[0].find_first_of(":/-") == std::string::npos;
  return is_size ? words.size() == 2 || is_digit(words[1][0])
                 : words[0].find_first_of(":/-") == std::string::npos && number_of(words.back());
}

/// Both tools print two decimals, so fewer mean that the line was cut.
double decimal_at(const Log& log, std::size_t at, const std::string& word) {
  const double value = log.number(at, word);
  if (word.find('.') == std::string::npos || word.size() - word.find('.') < 3)
    at + 1 >= log.size() ? log.cut_off(at, "the last number is not whole")
                         : log.garbled(at, word + " lacks its decimals");
  return value;
}

void add_latency(LogContents& contents, const char* tool, const std::string& name, const Rows& rows, bool is_ours) {
  const auto small = std::find_if(rows.begin(), rows.end(), [](const auto& row) { return row.first == 8; });
  const auto& row = small != rows.end() ? *small : rows.front();
  Reading& reading = contents.add(tool, name, unit::seconds, row.second, "mean");
  reading.metric.conditions["size"] = row.first;
  reading.curve = size_curve(unit::seconds, rows);
  if (is_ours) reading.curve->id = "mpi.latency";
  if (is_ours && small != rows.end()) reading.same_as = "mpi.latency";
}

void add_peak(LogContents& contents, const char* tool, const std::string& name, const Rows& rows,
              const std::string& ours) {
  const auto peak =
      std::max_element(rows.begin(), rows.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  if (peak == rows.end() || peak->second == 0) return;
  Reading& reading = contents.add(tool, name, unit::bandwidth, peak->second, "mean");
  reading.metric.conditions["size"] = peak->first;
  reading.curve = size_curve(unit::bandwidth, rows);
  reading.curve->id = ours;
  // A run that stops at small sizes has not seen the peak.
  if (rows.back().first >= MiB) reading.same_as = ours;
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
    if (is_time) add_latency(contents, "OSU", name, rows, name == "latency");
    if (!is_time)
      add_peak(contents, "OSU", name, rows,
               name == "bandwidth"                  ? "mpi.bandwidth"
               : name == "bi_directional_bandwidth" ? "mpi.duplex"
                                                    : "");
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

/// The rate is checked against the time, and then worked out from it: before 2017 its MB was 2^20 bytes.
void read_imb_row(const Log& log, std::size_t at, const std::vector<std::string>& header, Rows& times) {
  const auto words = log.words(at);
  if (words.size() != header.size())
    at + 1 >= log.size() ? log.cut_off(at, "the last row is not whole")
                         : log.garbled(at, "the row has other columns than its header");
  const auto column = [&](const char* name, const char* otherwise) {
    const auto found = std::find(header.begin(), header.end(), contains(header, name) ? name : otherwise);
    if (found == header.end()) log.garbled(at, fmt::format("the table has no column {}", otherwise));
    return decimal_at(log, at, words[found - header.begin()]);
  };
  const double size = log.number(at, words[0]);
  const double slowest = column("t_max[usec]", "t[usec]");
  const double mean = column("t_avg[usec]", "t[usec]");
  const double rate = column("MB/sec", "Mbytes/sec");
  if (mean == 0 || rate - 0.01 > size / std::max(column("t_min[usec]", "t[usec]") - 0.006, 1e-9) ||
      rate + 0.01 < size / (slowest + 0.006) / 1.05)
    log.garbled(at, "the rate does not fit the size and the time");
  if (!times.empty() && size <= times.back().first) log.garbled(at, "the sizes do not rise");
  times.emplace_back(size, mean * 1e-6);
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

std::optional<std::size_t> read_imb(const Log& log, std::size_t at, LogContents& contents) {
  const std::string name = log.after(at, "# Benchmarking ");
  if (name != "PingPong" && name != "Multi-PingPong") return {};
  for (++at; at < log.size() && !log.line(at).starts_with("#bytes") && !log.has(at, "#repetitions");) ++at;
  const auto header = log.words(at);
  if (at < log.size() && header.front() != "#bytes")
    log.fail(at, "a table for each group is not read; run IMB with -multi 0");
  Rows times;
  for (++at; at < log.size() && !log.line(at).starts_with('#'); ++at) {
    if (is_row(log.words(at)) && !log.has(at, "time-out") && !log.has(at, "out-of-mem"))
      read_imb_row(log, at, header, times);
  }
  if (times.empty() || (at >= log.size() && times.back().first < 4 * MiB))
    log.cut_off(at, "the PingPong table has no end");
  // Several pairs at once share the link, and a ping-pong's rate is below a stream's.
  add_latency(contents, "IMB", slug(name) + ".latency", times, name == "PingPong");
  for (auto& [size, time] : times) time = size / time;
  add_peak(contents, "IMB", slug(name) + ".bandwidth", times, "");
  return at;
}

}  // namespace hwlimits
