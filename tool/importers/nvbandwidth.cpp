// NVIDIA's nvbandwidth, as text or JSON.
#include <cmath>

#include "importers/json_log.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

/// One test of nvbandwidth, whose text and JSON say the same. Absent cells are N/A.
using Matrix = std::vector<std::vector<std::optional<double>>>;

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
      std::string on = says(" <- ") ? gpu_at(column) + ">" + other : other + ">" + gpu_at(column);
      if (matrix.size() == 1) on = gpu_at(column);
      Reading& reading = contents.add("nvbandwidth", slug(name), is_time ? unit::seconds : unit::bandwidth,
                                      *matrix[row][column] * (is_time ? 1e-9 : 1e9), "median", on);
      // The others copy with kernels, both ways at once or to all cards at once.
      if (matrix.size() == 1 && name == "host_to_device_memcpy_ce") reading.same_as = "gpu.h2d.pinned";
      if (matrix.size() == 1 && name == "device_to_host_memcpy_ce") reading.same_as = "gpu.d2h.pinned";
    }
  }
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

void read_nvbandwidth(const Json& root, LogContents& contents) {
  for (const std::string device : root.value("GPU Device list", Json::array())) {
    const std::string place = fmt::format("cuda:{}", leading_integer(device).value_or(0));
    const std::string name = trim(device.substr(device.find(':') + 1));
    contents.add_gpu(place, name.substr(0, name.rfind(" (0")));
  }
  for (const auto& test : root.at("testcases")) {
    const std::string name = test.at("name");
    if (test.value("status", "") != "Passed") {
      if (test.value("status", "") != "Waived")
        contents.unmeasured.push_back({"nvbandwidth." + slug(name), host, "nvbandwidth", "the test did not pass"});
      continue;
    }
    Matrix matrix;
    for (const auto& row : test.at("bandwidth_matrix")) {
      matrix.emplace_back();
      for (const auto& cell : row) {
        matrix.back().push_back(number_of(cell.is_string() ? cell.get<std::string>() : dump(cell)));
        if (!matrix.back().back() && cell != "N/A")
          throw BadInput("{} in {} is not a number", shortened(dump(cell), 40), name);
      }
    }
    add_nvbandwidth_test(contents, name, test.at("bandwidth_description"), matrix);
  }
  for (const auto& reading : contents.readings) {
    if (root.contains("Driver Version") && reading.same_as == "gpu.h2d.pinned")
      contents.facts.push_back({"gpu.driver", reading.metric.on, root.at("Driver Version").get<std::string>()});
  }
}

}  // namespace hwlimits
