// NVIDIA's nvbandwidth, as text or JSON.
#include <array>
#include <cmath>

#include "analysis/statistics.hpp"
#include "importers/cuda_devices.hpp"
#include "importers/formats.hpp"
#include "importers/json_log.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

/// One test of nvbandwidth, whose text and JSON say the same. Absent cells are N/A.
using Matrix = std::vector<std::vector<std::optional<double>>>;

/// What a run says before its tests.
struct NvbandwidthSetup {
  CudaDevices devices;
  bool has_small_buffer = false;
};

/// Its warning, where the user has chosen one under the default.
constexpr const char* small_buffer_words = "smaller than the default buffer size";

/// The columns of such a test are ranks on any number of nodes, and no cards of this machine.
void add_test_across_nodes(LogContents& contents, const std::string& name, const char* base_unit,
                           const Matrix& matrix) {
  std::vector<double> cells;
  for (const auto& row : matrix) {
    for (const auto& cell : row) {
      if (cell > 0) cells.push_back(*cell);
    }
  }
  if (cells.empty()) return;
  contents.add("nvbandwidth", slug(name), base_unit, median(cells), "median").metric.conditions["gpus"] =
      matrix.front().size();
}

void add_nvbandwidth_test(LogContents& contents, const NvbandwidthSetup& setup, const std::string& name,
                          const std::string& description, Matrix matrix) {
  const bool is_time = mentions(description, "(ns)");
  if (!is_time && !mentions(description, "(GB/s)"))
    throw BadInput("the description of {} names no unit that nvbandwidth uses", name);
  const char* base_unit = is_time ? unit::seconds : unit::bandwidth;
  const bool has_card_rows = mentions(description, "GPU(row)");
  std::size_t cards = 0;
  for (auto& row : matrix) {
    cards = std::max(cards, row.size());
    for (auto& cell : row) cell = cell.value_or(0) * (is_time ? 1e-9 : 1e9);
  }
  if (name.starts_with("multinode_")) return add_test_across_nodes(contents, name, base_unit, matrix);
  if (has_card_rows && matrix.size() > cards) throw BadInput("the matrix of {} has more rows than cards", name);
  // In the others a card shares the host's memory or a switch with other copies, so sound cards differ.
  const std::string kind = name.substr(0, name.rfind('_'));
  const bool is_alone =
      contains(std::array{"host_to_device_memcpy", "device_to_host_memcpy", "device_local"}, kind);
  for (std::size_t row = 0; row < matrix.size(); ++row) {
    for (std::size_t column = 0; column < matrix[row].size(); ++column) {
      if (matrix[row][column] == 0) continue;
      const Place card = setup.devices.place_of(column);
      const Place other = has_card_rows ? setup.devices.place_of(row) : Place::numa(static_cast<int>(row));
      const bool is_from_card = mentions(description, " <- ");
      Place on = is_from_card ? Place::pair(card, other) : Place::pair(other, card);
      if (matrix.size() == 1) on = card;
      Reading& reading = contents.add("nvbandwidth", slug(name), base_unit, *matrix[row][column], "median", on);
      if (is_alone) reading.metric.conditions["card_alone"] = true;
      if (setup.has_small_buffer && !is_time) reading.details["lower_bound"] = true;
      // The others copy with kernels, both ways at once or to all cards at once.
      if (matrix.size() == 1 && name == "host_to_device_memcpy_ce") reading.same_as = "gpu.h2d.pinned";
      if (matrix.size() == 1 && name == "device_to_host_memcpy_ce") reading.same_as = "gpu.d2h.pinned";
    }
  }
}

bool describes_matrix(const Log& log, std::size_t at) {
  const std::string_view line = log.line(at);
  return (line.ends_with("(GB/s)") || line.ends_with("(ns)")) &&
         mentions(line, "(column)|(row)|memcpy CE|memcpy SM");
}

bool starts_nvbandwidth_test(const Log& log, std::size_t at) {
  const std::string_view line = log.line(at);
  return line.starts_with("Running ") &&
         (line.ends_with("_ce.") || line.ends_with("_sm.") || line.ends_with(" device_local_copy."));
}

Mark mark_nvbandwidth(const Log& log, std::size_t at) {
  if (log.line(at).starts_with("nvbandwidth Version")) return Mark::title;
  return describes_matrix(log, at) || starts_nvbandwidth_test(log, at) ? Mark::section : Mark::none;
}

/// From the description to the SUM line, which names the test, proves the matrix whole and checks it.
void read_matrix(const Log& lines, const NvbandwidthSetup& setup, LogContents& contents) {
  const std::size_t columns = lines.words(1).size();
  Matrix matrix;
  double sum = 0;
  bool is_whole = true;
  std::size_t at = 2;
  for (; at < lines.size() && !lines.line(at).starts_with("SUM "); ++at) {
    const auto words = lines.words(at);
    if (!is_integer(words[0])) continue;
    if (words[0] != std::to_string(matrix.size())) lines.garbled(at, "this is not the matrix's next row");
    matrix.emplace_back();
    is_whole &= contents.read_row([&] {
      if (words.size() != columns + 1) lines.garbled(at, "the row has other columns than its header");
      std::vector<std::optional<double>> cells(columns);
      for (std::size_t column = 0; column < columns; ++column) {
        if (words[column + 1] != "N/A") cells[column] = lines.number(at, words[column + 1]);
        sum += cells[column].value_or(0);
      }
      matrix.back() = cells;
    });
  }
  const auto words = lines.words(at);
  if (words.size() != 3) lines.cut_off(at, "the matrix has no SUM");
  const double rounding = 0.01 * static_cast<double>(1 + columns * matrix.size());
  if (is_whole && std::abs(lines.number(at, words[2]) - sum) > rounding)
    lines.garbled(at, "the SUM is not that of the matrix above it");
  try {
    add_nvbandwidth_test(contents, setup, words[1], std::string(lines.line(0)), matrix);
  } catch (const BadInput& error) {
    lines.failed_test(0, error.what());
  }
}

void read_nvbandwidth_text(const Log& run, LogContents& contents) {
  NvbandwidthSetup setup{.devices = {}, .has_small_buffer = run.find(small_buffer_words).has_value()};
  std::string driver;
  bool has_test = false;
  for (std::size_t at = 0; at < run.size(); ++at) {
    if (run.line(at).starts_with("Driver Version:")) driver = run.after(at, ":");
    if (const auto place = has_test ? std::nullopt : setup.devices.add(run, at, contents); place && !driver.empty())
      contents.facts.push_back({"gpu.driver", *place, driver});
    if (mark_nvbandwidth(run, at) != Mark::section) continue;
    has_test = true;
    std::size_t end = at + 1;
    while (end < run.size() && mark_nvbandwidth(run, end) == Mark::none) ++end;
    const Log lines = run.slice(at, end);
    contents.read_part("test", [&] {
      if (describes_matrix(run, at)) return read_matrix(lines, setup, contents);
      if (describes_matrix(run, end) || lines.find("Waiv")) return;
      if (run.ends_file(at + 1) && !lines.find("ERROR")) run.cut_off(end, "the test has no matrix");
      lines.failed_test(1, "nvbandwidth's test failed here");
    });
  }
  if (!has_test) run.cut_off(run.size(), "nvbandwidth ran no test");
}

Matrix matrix_of(const Json& test) {
  Matrix matrix;
  for (const auto& row : test.at("bandwidth_matrix")) {
    matrix.emplace_back();
    for (const auto& cell : row) {
      matrix.back().push_back(number_of(cell.is_string() ? cell.get<std::string>() : dump(cell)));
      if (!matrix.back().back() && cell != "N/A")
        throw BadInput("{} in {} is not a number", shortened(dump(cell), 40), test.value("name", ""));
    }
  }
  return matrix;
}

/// A test of both directions between cards has three matrices, which the JSON stacks and the text names apart.
std::vector<std::pair<std::string, Matrix>> named_matrices(const std::string& name, const Json& test) {
  const Matrix matrix = matrix_of(test);
  const std::ptrdiff_t cards = matrix.empty() ? 0 : std::ssize(matrix.front());
  if (!mentions(name, "bidirectional") || cards == 0 || std::ssize(matrix) != 3 * cards) return {{name, matrix}};
  const std::string way = mentions(name, "_write_") ? "_write" : "_read";
  std::vector<std::pair<std::string, Matrix>> parts;
  for (const std::string& ending : {way + "1", way + "2", std::string("_total")}) {
    const auto first = matrix.begin() + cards * std::ssize(parts);
    parts.emplace_back(name + ending, Matrix(first, first + cards));
  }
  return parts;
}

std::string error_in(const Json& part) {
  return part.contains("error")
             ? fmt::format(R"(: "{}")", shortened(trim(part.at("error").get<std::string>()), 200))
             : "";
}

}  // namespace

const TextFormat nvbandwidth_format{mark_nvbandwidth, read_nvbandwidth_text};

void read_nvbandwidth_json(const JsonDocument& document, LogContents& contents) {
  const Json& root = document.root.at("nvbandwidth");
  NvbandwidthSetup setup{.devices = {},
                         .has_small_buffer = mentions(root.value("warning", ""), small_buffer_words)};
  for (const std::string device : root.value("GPU Device list", Json::array())) {
    if (const auto place = setup.devices.add(device, contents); place && root.contains("Driver Version"))
      contents.facts.push_back({"gpu.driver", *place, root.at("Driver Version").get<std::string>()});
  }
  if (root.contains("error"))
    document.read_part("test", contents, [&] { throw BadInput("nvbandwidth failed{}", error_in(root)); });
  if (root.contains("error") && !root.contains("testcases")) return;
  for (const auto& test : root.at("testcases")) {
    document.read_part("test", contents, [&] {
      const std::string name = test.at("name");
      const std::string status = test.value("status", "");
      if (status == "Waived") return;
      if (status != "Passed" || test.contains("error")) {
        contents.unmeasured.push_back(
            {"nvbandwidth." + slug(name), host, "nvbandwidth", "the test did not pass" + error_in(test)});
        throw BadInput("nvbandwidth's test {} did not pass{}", shortened(name, 80), error_in(test));
      }
      for (const auto& [part, matrix] : named_matrices(name, test))
        add_nvbandwidth_test(contents, setup, part, test.at("bandwidth_description"), matrix);
    });
  }
}

}  // namespace hwlimits
