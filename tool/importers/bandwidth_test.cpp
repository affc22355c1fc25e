// NVIDIA's bandwidthTest and nvbandwidth.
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

std::string gpu_at(std::size_t index) { return fmt::format("cuda:{}", index); }

/// "Device 0: NVIDIA A100 (00000000:34:00)". Returns its place.
std::optional<std::string> read_device(const Log& log, std::size_t at, LogContents& contents) {
  const auto index = log.line(at).starts_with("Device ") ? leading_integer(log.after(at, "Device ")) : std::nullopt;
  if (!index || *index < 0 || !log.has(at, ": ")) return {};
  const std::string name = log.after(at, ": ");
  contents.add_gpu(gpu_at(*index), name.substr(0, name.rfind(" (0")));
  return gpu_at(*index);
}

/// From the description to the SUM line, which both proves the table whole and checks it.
std::size_t read_matrix(const Log& log, std::size_t at, LogContents& contents) {
  const std::string description(log.line(at));
  const std::size_t columns = log.words(++at).size();
  Matrix matrix;
  double sum = 0;
  for (++at; at < log.size() && !log.line(at).starts_with("SUM "); ++at) {
    const auto words = log.words(at);
    if (words.empty()) continue;
    if (words.size() != columns + 1 || words[0] != std::to_string(matrix.size()))
      at + 1 >= log.size() ? log.cut_off(at, "the last row is not whole")
                           : log.garbled(at, "this is not the matrix's next row");
    matrix.emplace_back();
    for (std::size_t column = 1; column < words.size(); ++column) {
      matrix.back().push_back(words[column] == "N/A" ? std::nullopt : std::optional(log.number(at, words[column])));
      sum += matrix.back().back().value_or(0);
    }
  }
  const auto words = log.words(at);
  if (words.size() != 3) log.cut_off(at, "the matrix has no SUM");
  if (std::abs(log.number(at, words[2]) - sum) > 0.01 * static_cast<double>(1 + columns * matrix.size()))
    log.garbled(at, "the SUM is not that of the matrix above it");
  add_nvbandwidth_test(contents, words[1], description, matrix);
  return at + 1;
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
      sweeps.push_back({log.line(at).starts_with("Host") ? "h2d" : log.has(at, "to Host") ? "d2h" : "d2d"});
      sweeps.back().devices = static_cast<double>(leading_integer(log.after(at, " Bandwidth, ")).value_or(0));
      factor = 0;
    } else if (log.line(at).starts_with("bandwidthTest-")) {
      read_csv_row(log, at, sweeps);
    } else if (!sweeps.empty() && log.has(at, "PAGEABLE")) {
      sweeps.back().memory = "pageable";
    } else if (!sweeps.empty() && log.has(at, "Transfer Size")) {
      factor = log.has(at, "(GB/s)") ? 1e9 : log.has(at, "(MB/s)") ? sample_megabyte : 0;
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

std::optional<std::size_t> read_nvbandwidth_text(const Log& log, std::size_t at, LogContents& contents) {
  const auto is_description = [&](std::size_t i) {
    return (log.line(i).starts_with("memcpy ") || log.line(i).starts_with("memory latency") ||
            log.line(i).starts_with("Device to Device")) &&
           (log.has(i, "(GB/s)") || log.has(i, "(ns)"));
  };
  if (is_description(at)) return read_matrix(log, at, contents);
  const bool starts_test =
      log.line(at).starts_with("Running ") && (log.line(at).ends_with("_ce.") || log.line(at).ends_with("_sm."));
  if (starts_test && !is_description(at + 1) && !log.has(at + 1, "(GB/s)")) {
    at + 2 >= log.size()
        ? log.cut_off(at + 1, "the test has no matrix")
        : log.fail(at + 1, "nvbandwidth's test failed here; cut it out of the log, or run it again");
  }
  if (!log.line(at).starts_with("nvbandwidth Version")) return {};
  std::string driver;
  for (++at; at < log.size() && !log.line(at).starts_with("Running ") &&
             !log.line(at).starts_with("nvbandwidth Version") && !is_description(at);
       ++at) {
    if (log.line(at).starts_with("Driver Version:")) driver = log.after(at, ":");
    if (const auto place = read_device(log, at, contents); place && !driver.empty())
      contents.facts.push_back({"gpu.driver", *place, driver});
  }
  if (at >= log.size()) log.cut_off(at, "nvbandwidth ran no test");
  return at;
}

void add_nvbandwidth_test(LogContents& contents, const std::string& name, const std::string& description,
                          const Matrix& matrix) {
  const auto says = [&](const char* part) { return description.find(part) != std::string::npos; };
  const bool is_time = says("(ns)");
  if (!is_time && !says("(GB/s)"))
    throw BadInput("the description of {} names no unit that nvbandwidth uses", name);
  for (std::size_t row = 0; row < matrix.size(); ++row) {
    for (std::size_t column = 0; column < matrix[row].size(); ++column) {
      if (matrix[row][column].value_or(0) == 0) continue;
      const std::string other = says("GPU(row)") ? gpu_at(row) : fmt::format("numa:{}", row);
      const std::string on = matrix.size() == 1 ? gpu_at(column)
                             : says(" <- ")     ? gpu_at(column) + ">" + other
                                                : other + ">" + gpu_at(column);
      Reading& reading = contents.add("nvbandwidth", slug(name), is_time ? unit::seconds : unit::bandwidth,
                                      *matrix[row][column] * (is_time ? 1e-9 : 1e9), "median", on);
      // The others copy with kernels, both ways at once or to all cards at once.
      if (matrix.size() == 1)
        reading.same_as = name == "host_to_device_memcpy_ce"   ? "gpu.h2d.pinned"
                          : name == "device_to_host_memcpy_ce" ? "gpu.d2h.pinned"
                                                               : "";
    }
  }
}

}  // namespace hwlimits
