// The CUDA samples' bandwidthTest.
#include <cmath>

#include "importers/reading.hpp"

namespace hwlimits {
namespace {

/// Its "MB/s" is 1024 × bytes / (milliseconds × 2^20), which is neither MB nor MiB. Its GB is 10^9 bytes.
constexpr double sample_megabyte = 1.024e6;

struct Sweep {
  std::string way{};
  std::string memory = "pinned";
  double devices = 1;
  std::vector<std::pair<double, double>> points{};
};

void add_sweep(const Sweep& sweep, const std::string& place, LogContents& contents) {
  const auto [size, rate] = sweep.points.back();
  if (rate == 0) return;
  // Several devices give one summed figure. A copy within the device may stay in its L2.
  const bool alone = sweep.devices == 1;
  const std::string name = sweep.way == "d2d" ? sweep.way : sweep.way + "." + sweep.memory;
  Reading& reading = contents.add("bandwidthTest", name, unit::bandwidth, rate, "mean", alone ? place : host);
  reading.metric.conditions.insert({{"size", size}, {"devices", sweep.devices}});
  reading.rank = size;
  if (sweep.points.size() > 1) reading.curve = size_curve(unit::bandwidth, sweep.points);
  if (!alone || sweep.way == "d2d") return;
  if (reading.curve) reading.curve->id = "gpu." + name;
  if (size >= 16e6) reading.same_as = "gpu." + name;
}

const char* direction_of(const Log& log, std::size_t at) {
  if (log.line(at).starts_with("Host")) return "h2d";
  return log.has(at, "to Host") ? "d2h" : "d2d";
}

void read_csv_row(const Log& log, std::size_t at, std::vector<Sweep>& sweeps) {
  const auto cells = split(log.line(at), ',');
  const auto name = split(lower_case(cells.front()), '-');
  const auto value = [&](const char* key) {
    const auto words = split(replaced(log.after(at, key), ",", " "), ' ');
    if (words.empty() || name.size() < 2)
      at + 1 >= log.size() ? log.cut_off(at, "the last row is not whole")
                           : log.garbled(at, fmt::format(R"(the row lacks "{}")", key));
    return log.number(at, words.front());
  };
  const double devices = value("NumDevsUsed =");
  const double size = value("Size =");
  const double rate = value("Bandwidth =") * (log.has(at, "GB/s") ? 1e9 : sample_megabyte);
  const std::string memory = name.size() > 2 && name[2].starts_with("page") ? "pageable" : "pinned";
  if (sweeps.empty() || sweeps.back().way != slug(name[1]) || sweeps.back().memory != memory)
    sweeps.push_back({slug(name[1]), memory, devices});
  if (const double seconds = value("Time =");
      seconds > 1e-3 && rate > 1e9 && std::abs(std::log(size / rate / seconds)) > 0.15)
    log.garbled(at, "the rate does not fit the size and the time");
  sweeps.back().points.emplace_back(size, rate);
}

}  // namespace

std::optional<std::size_t> read_bandwidth_test(const Log& log, std::size_t at, LogContents& contents) {
  if (!log.has(at, "[CUDA Bandwidth Test]")) return {};
  std::vector<Sweep> sweeps;
  std::string place = gpu_at(0);
  double factor = 0;
  for (++at; !log.line(at).starts_with("Result = PASS"); ++at) {
    if (at >= log.size() || log.has(at, "[CUDA Bandwidth Test]"))
      log.cut_off(at, R"(bandwidthTest ends with "Result = PASS")");
    if (log.line(at).starts_with("Result =")) log.fail(at, "bandwidthTest did not pass, so its figures are void");
    const auto words = log.words(at);
    if (log.has(at, " Bandwidth, ")) {
      sweeps.push_back({direction_of(log, at)});
      sweeps.back().devices = static_cast<double>(leading_integer(log.after(at, " Bandwidth, ")).value_or(0));
      factor = 0;
    } else if (log.line(at).starts_with("bandwidthTest-")) {
      read_csv_row(log, at, sweeps);
    } else if (!sweeps.empty() && log.has(at, "PAGEABLE")) {
      sweeps.back().memory = "pageable";
    } else if (!sweeps.empty() && log.has(at, "Transfer Size")) {
      factor = 0;
      if (log.has(at, "(MB/s)")) factor = sample_megabyte;
      if (log.has(at, "(GB/s)")) factor = 1e9;
    } else if (factor > 0 && !words.empty() && is_digit(words[0][0])) {
      if (words.size() != 2)
        at + 1 >= log.size() ? log.cut_off(at, "the last row is not whole")
                             : log.garbled(at, "a row has a size and a rate");
      sweeps.back().points.emplace_back(log.number(at, words[0]), log.number(at, words[1]) * factor);
    } else {
      place = read_device(log, at, contents).value_or(place);
    }
  }
  for (const auto& sweep : sweeps) {
    if (sweep.points.empty()) log.garbled(at, "the table for " + sweep.way + " has no row");
    add_sweep(sweep, place, contents);
  }
  return at + 1;
}

}  // namespace hwlimits
