// The CUDA samples' bandwidthTest.
#include <cmath>

#include "importers/cuda_devices.hpp"
#include "importers/formats.hpp"

namespace hwlimits {
namespace {

/// Its "MB/s" is 1024 × bytes / (milliseconds × 2^20), which is neither MB nor MiB. Its GB is 10^9 bytes.
constexpr double sample_megabyte = 1.024e6;

Mark mark_bandwidth_test(const Log& log, std::size_t at) {
  if (log.has(at, "[CUDA Bandwidth Test]")) return Mark::title;
  if (log.line(at).starts_with("Host to Device Bandwidth, ")) return Mark::table;
  // Early versions have no title.
  return log.line(at) == "Running on..." && log.line(at + 1).starts_with("Device ") ? Mark::setup : Mark::none;
}

struct Sweep {
  std::string way{};
  /// Empty where the log does not say.
  std::string memory{};
  double devices = 1;
  /// Of the rates; zero until the table's header.
  double factor = 0;
  Rows points{};
};

void add_sweep(const Sweep& sweep, const Place& place, LogContents& contents) {
  const auto [size, rate] = sweep.points.back();
  if (rate == 0) return;
  // Several devices give one summed figure. A copy within the device may stay in its L2.
  const bool alone = sweep.devices == 1;
  const std::string name = sweep.way == "d2d" ? sweep.way : sweep.way + "." + slug(sweep.memory);
  Reading& reading = contents.add("bandwidthTest", name, unit::bandwidth, rate, "mean", alone ? place : host);
  reading.metric.conditions.insert({{"size", size}, {"devices", sweep.devices}});
  reading.rank = size;
  if (sweep.points.size() > 1) reading.curve = size_curve(unit::bandwidth, sweep.points);
  if (!alone || sweep.way == "d2d" || (sweep.memory != "pinned" && sweep.memory != "pageable")) return;
  if (reading.curve) reading.curve->id = CurveId::stored("gpu." + name);
  if (size >= 16e6) reading.same_as = "gpu." + name;
}

const char* direction_of(const Log& log, std::size_t at) {
  if (log.line(at).starts_with("Host")) return "h2d";
  return log.has(at, "to Host") ? "d2h" : "d2d";
}

std::optional<std::string> memory_named_in(std::string_view line) {
  const std::string lower = lower_case(line);
  if (mentions(lower, "write-combined")) return "write_combined";
  if (mentions(lower, "pageable|paged")) return "pageable";
  return mentions(lower, "pinned") ? std::optional("pinned") : std::nullopt;
}

void read_csv_row(const Log& log, std::size_t at, std::vector<Sweep>& sweeps) {
  const auto name = split(lower_case(split(log.line(at), ',').front()), '-');
  const auto value = [&](const char* key) {
    const auto words = split(replaced(log.after(at, key), ",", " "), ' ');
    if (words.empty() || name.size() < 2) log.garbled(at, fmt::format(R"(the row lacks "{}")", key));
    return log.number(at, words.front());
  };
  const double devices = value("NumDevsUsed =");
  const double size = value("Size =");
  const double rate = value("Bandwidth =") * (log.has(at, "GB/s") ? 1e9 : sample_megabyte);
  if (const double seconds = value("Time =");
      seconds > 1e-3 && rate > 1e9 && std::abs(std::log(size / rate / seconds)) > 0.15)
    log.garbled(at, "the rate does not fit the size and the time");
  const std::string memory = memory_named_in(log.line(at)).value_or("");
  if (sweeps.empty() || sweeps.back().way != slug(name[1]) || sweeps.back().memory != memory)
    sweeps.push_back({slug(name[1]), memory, devices});
  sweeps.back().points.emplace_back(size, rate);
}

void read_sweep_line(const Log& log, std::size_t at, Sweep& sweep, LogContents& contents) {
  if (log.has(at, "Transfer Size")) {
    if (log.has(at, "(MB/s)")) sweep.factor = sample_megabyte;
    if (log.has(at, "(GB/s)")) sweep.factor = 1e9;
  } else if (sweep.factor == 0) {
    sweep.memory = memory_named_in(log.line(at)).value_or(sweep.memory);
  } else if (const auto words = log.words(at); is_integer(words[0])) {
    contents.read_row([&] {
      if (words.size() != 2) log.garbled(at, "a row has a size and a rate");
      sweep.points.emplace_back(log.number(at, words[0]), log.decimal(at, words[1], 1) * sweep.factor);
    });
  }
}

void read_bandwidth_test(const Log& run, LogContents& contents) {
  std::vector<Sweep> sweeps;
  CudaDevices devices;
  Place place = gpu_at(0);
  // An excerpt may start at its first table.
  const Log above = run.preamble(mark_bandwidth_test(run, 0) == Mark::table ? 3 : 0);
  for (std::size_t at = 0; at < above.size(); ++at) place = devices.add(above, at, contents).value_or(place);
  std::size_t at = 0;
  for (; at < run.size() && !run.line(at).starts_with("Result =") && !run.has(at, "test results..."); ++at) {
    if (run.has(at, " Bandwidth, ")) {
      const auto count = static_cast<double>(leading_integer(run.after(at, " Bandwidth, ")).value_or(0));
      sweeps.push_back({direction_of(run, at), memory_named_in(run.line(at)).value_or(""), count});
    } else if (run.line(at).starts_with("bandwidthTest-")) {
      contents.read_row([&] { read_csv_row(run, at, sweeps); });
    } else if (!sweeps.empty()) {
      read_sweep_line(run, at, sweeps.back(), contents);
    } else {
      place = devices.add(run, at, contents).value_or(place);
    }
  }
  if (run.has(at, "FAIL") || run.line(at + 1) == "FAILED")
    run.fail(at, "bandwidthTest did not pass, so its figures are void");
  // Early versions print no verdict, and the copy within the device comes last.
  const bool has_last_table = !sweeps.empty() && sweeps.back().way == "d2d" && !sweeps.back().points.empty();
  if (at == run.size() && !has_last_table) run.cut_off(at, R"(bandwidthTest ends with "Result = PASS")");
  for (const auto& sweep : sweeps) {
    contents.read_part("table", [&] {
      if (sweep.points.empty()) run.garbled(at, "the table for " + sweep.way + " has no row");
      add_sweep(sweep, place, contents);
    });
  }
}

}  // namespace

const TextFormat bandwidth_test_format{mark_bandwidth_test, read_bandwidth_test};

}  // namespace hwlimits
