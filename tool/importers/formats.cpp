#include "importers/formats.hpp"

#include <array>

#include "importers/json_log.hpp"
#include "importers/latency_table.hpp"

namespace hwlimits {
namespace {

constexpr std::size_t most_losses_told = 10;

std::pair<const TextFormat*, Mark> mark_at(const Log& log, std::size_t at) {
  // Every mark is longer, and most lines of a large file are short.
  if (log.line(at).size() < 8) return {nullptr, Mark::none};
  for (const TextFormat* format :
       {&babelstream_format, &bandwidth_test_format, &clpeak_format, &hpcc_format, &hpl_format, &imb_format,
        &intel_linpack_format, &lat_mem_rd_format, &likwid_bench_format, &mlc_format, &nccl_tests_format,
        &nvbandwidth_format, &osu_format, &stream_format}) {
    if (const Mark mark = format->mark(log, at); mark != Mark::none) return {format, mark};
  }
  return {nullptr, Mark::none};
}

struct MarkedLine {
  std::size_t at;
  const TextFormat* format;
  Mark mark;
};

std::vector<MarkedLine> marked_lines(const Log& log) {
  std::vector<MarkedLine> lines;
  for (std::size_t at = 0; at < log.size(); ++at) {
    if (const auto [format, mark] = mark_at(log, at); format != nullptr) lines.push_back({at, format, mark});
  }
  return lines;
}

/// Gives the tools of which several copies wrote at once, each with its first line. There a table follows another,
/// while the set-up of an earlier run still waits for its own.
std::map<const TextFormat*, std::size_t> tools_run_side_by_side(const std::vector<MarkedLine>& lines) {
  struct Progress {
    std::size_t first;
    std::size_t waiting = 0;
    Mark last = Mark::none;
  };
  std::map<const TextFormat*, Progress> tools;
  std::map<const TextFormat*, std::size_t> found;
  for (const auto& [at, format, mark] : lines) {
    if (format->read_copies == nullptr) continue;
    Progress& tool = tools.try_emplace(format, Progress{at}).first->second;
    if (mark == Mark::setup) ++tool.waiting;
    if (mark == Mark::table && tool.waiting > 0) {
      if (tool.last == Mark::table) found.emplace(format, tool.first);
      --tool.waiting;
    }
    tool.last = mark;
  }
  return found;
}

void read_runs(const Log& log, LogContents& contents) {
  const auto lines = marked_lines(log);
  const auto copied = tools_run_side_by_side(lines);
  const TextFormat* current = nullptr;
  Mark last = Mark::none;
  std::size_t start = 0;
  const auto finish_run = [&](std::size_t end) {
    if (current == nullptr) return;
    contents.read_part("run", [&] {
      if (!copied.contains(current)) return current->read(log.slice(start, end), contents);
      if (copied.at(current) == start) current->read_copies(log.slice(start, log.size()), contents);
    });
    current = nullptr;
  };
  JsonScanner json(log, contents);
  auto next = lines.begin();
  for (std::size_t at = 0; at < log.size();) {
    if (const auto end = json.read_from(at, [&] { finish_run(at); })) {
      at = *end;
      continue;
    }
    while (next != lines.end() && next->at < at) ++next;
    if (next != lines.end() && next->at == at) {
      if (next->format != current || (next->mark != Mark::section && next->mark <= last)) {
        finish_run(at);
        std::tie(current, start) = std::pair(next->format, at);
      }
      last = next->mark;
    }
    ++at;
  }
  finish_run(log.size());
}

/// Gives the message for a tool's output in a form that is not read, or null.
const char* near_miss_in(const Log& log) {
  constexpr std::array<std::pair<const char*, const char*>, 4> near_misses{
      {{"\"Kernel Name\"", "this is a profile from Nsight Compute; give it to `hwlimits report --kernels`"},
       {"Run status group", "this is fio's text; run it with --output-format=json"},
       {"Time CPU Iterations", "this is Google Benchmark's text; run it with --benchmark_format=json"},
       {"STREAM section", "cut off: HPC Challenge's summary is missing; copy the whole log"}}};
  for (const auto& [sign, message] : near_misses) {
    if (log.find(sign)) return message;
  }
  return nullptr;
}

[[noreturn]] void refuse_unknown(const Log& log) {
  if (log.size() == 0) log.fail(0, "the file is empty");
  if (const char* message = near_miss_in(log)) log.fail(0, message);
  log.fail(0,
           fmt::format("no figure of a known tool is in it{}; hwlimits reads {}", log.quoted_error(0), known_logs));
}

}  // namespace

bool is_log(const LogFile& file) {
  const Vocabulary no_names;
  LogContents contents(no_names, RanOn::unknown);
  try {
    const Log log(file.text, file.source);
    for (std::size_t at = 0; at < log.size(); ++at) {
      if (mark_at(log, at).first != nullptr || has_known_json_key(log.line(at))) return true;
    }
    if (near_miss_in(log) != nullptr) return true;
    read_latency_table(file, log, contents);
  } catch (const BadInput&) {
    return false;
  }
  return !contents.readings.empty() || !contents.curves.empty();
}

void read_log(const LogFile& file, LogContents& contents) {
  const Log log(file.text, file.source);
  const std::size_t before = contents.readings.size() + contents.curves.size();
  read_runs(log, contents);
  const auto gave_nothing = [&] { return contents.readings.size() + contents.curves.size() == before; };
  if (gave_nothing() && contents.losses.empty()) read_latency_table(file, log, contents);

  const auto losses = std::exchange(contents.losses, {});
  if (gave_nothing() && losses.empty()) refuse_unknown(log);
  if (gave_nothing()) throw BadInput("{}; {}", losses.front().first.what(), losses.front().first.fix);
  for (std::size_t i = 0; i < std::min(losses.size(), most_losses_told); ++i) {
    const auto& [damage, part] = losses[i];
    contents.remarks.push_back(fmt::format("{}; warning: that {} is left out.", damage.what(), part));
  }
  if (losses.size() > most_losses_told)
    contents.remarks.push_back(
        fmt::format("{}: warning: {} more are left out.", file.source, losses.size() - most_losses_told));
}

}  // namespace hwlimits
