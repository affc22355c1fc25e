// Intel MPI Benchmarks.
#include "importers/mpi_table.hpp"

namespace hwlimits {
namespace {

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
