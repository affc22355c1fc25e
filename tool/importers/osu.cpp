// OSU Micro-Benchmarks.
#include <cmath>

#include "importers/formats.hpp"
#include "importers/mpi_table.hpp"
#include "support/pattern.hpp"

namespace hwlimits {
namespace {

Mark mark_osu(const Log& log, std::size_t at) {
  return log.line(at).starts_with("# OSU ") && log.has(at, " Test") ? Mark::title : Mark::none;
}

struct OsuTest {
  std::string name;
  Buffers buffers = Buffers::on_host;
};

/// The command names the two buffers last, as in "osu_bw -d cuda D D", where a line above repeats it.
std::optional<Buffers> buffers_in_command(const Log& above) {
  for (std::size_t left = above.size(); left > 0 && mark_osu(above, left - 1) == Mark::none; --left) {
    if (!above.has(left - 1, "osu_")) continue;
    static const Pattern pair(R"(osu_.* (H|D|M[DH]?) (H|D|M[DH]?)( |$))");
    const std::string command = std::string(above.line(left - 1).substr(0, 2000)) + " ";
    if (!pair.occurs_in(command)) return {};
    if (command.find(" D D ") != std::string::npos) return Buffers::on_device;
    return command.find(" H H ") != std::string::npos ? Buffers::on_host : Buffers::other;
  }
  return {};
}

/// The title reads "# OSU MPI-CUDA Latency Test v7.5" wherever the buffers are. Only in older versions does a line
/// below say where.
OsuTest osu_test_of(const Log& run, LogContents& contents) {
  const std::string title = run.after(0, "# OSU ");
  OsuTest test{title.substr(0, title.rfind(" Test"))};
  const bool has_device = test.name.starts_with("MPI-");
  if (has_device || test.name.starts_with("MPI ")) test.name.erase(0, test.name.find(' '));
  test.name = slug(test.name);
  const Log head = run.slice(0, 10);
  if (const auto at = head.find("Buffer on ")) {
    test.buffers = Buffers::other;
    if (head.has(*at, "(H) and Receive Buffer on HOST")) test.buffers = Buffers::on_host;
    if (head.has(*at, "(D) and Receive Buffer on DEVICE")) test.buffers = Buffers::on_device;
  } else if (has_device) {
    const auto stated = buffers_in_command(run.preamble(8));
    test.buffers = stated.value_or(contents.ran_on == RanOn::gpu ? Buffers::on_device : Buffers::other);
    if (!stated && contents.ran_on != RanOn::gpu && (test.name == "latency" || test.name == "bandwidth"))
      contents.remark(run, 0,
                      "OSU's log does not say where its two buffers were, so its figures keep OSU's names. If both "
                      "were on GPUs, give --on gpu.");
  }
  if (mentions(title, "MANAGED")) test.buffers = Buffers::other;
  return test;
}

MpiNames osu_names(const OsuTest& test) {
  if (test.name == "latency") return ping_pong_names(test.buffers);
  if (test.name == "bandwidth") return stream_names(test.buffers);
  if (test.name == "bi_directional_bandwidth") return duplex_names(test.buffers);
  return test.name == "allreduce_latency" ? allreduce_names(test.buffers) : MpiNames{};
}

class OsuTable {
 public:
  OsuTable(const Log& lines, LogContents& contents)
      : lines_(lines), contents_(contents), is_time_(lines.has(0, "(us)")) {
    if (!is_time_ && !lines.has(0, "MB/s")) lines.garbled(0, "the header names no unit that OSU uses");
    find_width();
  }

  void read(const OsuTest& test) {
    std::size_t falls = 0;
    for (std::size_t at = 1; at < lines_.size(); ++at) {
      const auto words = lines_.words(at);
      if (!is_row(words)) {
        note_chatter(at);
        continue;
      }
      const auto size = number_of(words[0]);
      if (!rows_.empty() && size && *size <= rows_.back().first) {
        // Another program's table follows.
        if (after_chatter_) break;
        if (++falls > 1) lines_.garbled(at, "the sizes do not rise, as when two runs write at once");
      }
      const bool is_read = contents_.read_row([&] { read_row(at, words); });
      after_chatter_ = after_chatter_ && !is_read;
    }
    if (rows_.empty()) lines_.cut_off(lines_.size(), "OSU's table has no row");
    const std::string name = test.name + (test.buffers == Buffers::on_host ? "" : "_device");
    (is_time_ ? add_latency : add_peak)(contents_, "OSU", name, rows_, osu_names(test));
  }

 private:
  /// The headings hold spaces, so the most common row tells.
  void find_width() {
    std::map<std::size_t, std::size_t> counts{{0, 0}};
    for (std::size_t at = 1, rows = 0; at < lines_.size() && rows < 30; ++at) {
      const auto words = lines_.words(at);
      if (words.size() < 2 || !is_row(words)) continue;
      ++rows;
      if (++counts[words.size()] > counts[width_]) width_ = words.size();
    }
  }

  void note_chatter(std::size_t at) {
    after_chatter_ = after_chatter_ || !rows_.empty();
    const bool died = mentions(lines_.line(at), "CANCELLED|exited on signal|BAD TERMINATION|MPI_ABORT");
    if (died && (rows_.empty() || rows_.back().first < MiB)) lines_.cut_off(at, "the run was killed here");
  }

  void read_row(std::size_t at, const std::vector<std::string>& words) {
    if (lines_.has(at, "Fail")) lines_.fail(at, "OSU's validation failed here, so its figures are void");
    if (words.size() != width_) lines_.garbled(at, "the row has other columns than the rest");
    const double size = lines_.number(at, words[0]);
    const double value = lines_.decimal(at, words[1], 2);
    if (!is_integer(words[0]) || (is_time_ && value == 0)) lines_.garbled(at, "this is no size and time");
    if (!rows_.empty() && size <= rows_.back().first) lines_.garbled(at, "the sizes do not rise");
    if (after_chatter_ && size > std::max(1.0, 2 * rows_.back().first)) {
      // Sizes double, so any other one is not of this table.
      if (std::exp2(std::round(std::log2(size))) != size) lines_.garbled(at, "this is not the table's next size");
      contents_.remark(lines_, at - 1, "a row of OSU's table is missing here.");
    }
    rows_.emplace_back(size, value * (is_time_ ? 1e-6 : 1e6));
  }

  const Log& lines_;
  LogContents& contents_;
  bool is_time_;
  std::size_t width_ = 0;
  bool after_chatter_ = false;
  Rows rows_;
};

/// A barrier has no sizes: one row, whose first number is the mean over the ranks.
void read_osu_barrier(const Log& run, std::size_t header, const OsuTest& test, LogContents& contents) {
  for (std::size_t at = header + 1; at < run.size(); ++at) {
    const auto words = run.words(at);
    if (!is_row(words)) continue;
    const double time = run.decimal(at, words[0], 2);
    if (time == 0) run.garbled(at, "the time is zero");
    Reading& reading = contents.add("OSU", test.name, unit::seconds, time * 1e-6, "mean");
    if (test.name == "barrier_latency") reading.same_as = "mpi.barrier.latency";
    return;
  }
  run.cut_off(run.size(), "OSU's barrier has no row");
}

void read_osu(const Log& run, LogContents& contents) {
  const OsuTest test = osu_test_of(run, contents);
  // These time the start of a job.
  if (test.name == "hello_world" || test.name == "init") return;
  auto header = run.find("# Size");
  if (const auto sizeless = run.find("(us)"); !header && sizeless && mentions(test.name, "barrier"))
    return read_osu_barrier(run, *sizeless, test, contents);
  if (!header) run.cut_off(run.size(), "OSU's test has no table of sizes");
  // There is a table for each data type.
  while (header) {
    const auto next = run.find("# Size", *header + 1);
    const Log lines = run.slice(*header, next.value_or(run.size()));
    contents.read_part("table", [&] { OsuTable(lines, contents).read(test); });
    header = next;
  }
}

}  // namespace

const TextFormat osu_format{mark_osu, read_osu};

}  // namespace hwlimits
