// STREAM and BabelStream. Both count useful bytes, as hwlimits does, and print the best of their repeats.
#include <array>
#include <cmath>

#include "importers/reading.hpp"

namespace hwlimits {
namespace {

/// What the lines before the table say.
struct Setup {
  const char* tool;
  std::optional<double> array_bytes{};
  std::optional<double> threads{};
  /// How our ids start, and where; empty where the log does not show which memory was measured.
  std::string stem{};
  std::string place = host;
};

std::size_t decimals_of(const std::string& word) { return word.size() - std::min(word.size(), word.find('.') + 1); }

/// `fastest` is the shortest time as printed. A digit lost from the rate would not fit it.
void add_kernel(const Log& log, std::size_t at, const Setup& setup, const std::string& name, double rate,
                const std::string& fastest, LogContents& contents) {
  const double seconds = log.number(at, fastest);
  const double rounding =
      fastest.find('e') == std::string::npos ? std::pow(10, -static_cast<double>(decimals_of(fastest))) : 0;
  const double arrays = name == "add" || name == "triad" ? 3 : name == "nstream" ? 4 : 2;
  if (rate == 0 ||
      (setup.array_bytes && std::abs(arrays * *setup.array_bytes / rate - seconds) > rounding + 0.06 * seconds))
    log.garbled(at, "the rate does not fit the array's size and the time");
  Reading& reading = contents.add(setup.tool, name, unit::bandwidth, rate, "best", setup.place);
  if (!setup.stem.empty() && (name == "copy" || name == "triad")) reading.same_as = setup.stem + name;
  Fields& conditions = reading.metric.conditions;
  if (setup.threads) conditions["threads"] = *setup.threads;
  if (setup.array_bytes) conditions["working_set"] = *setup.array_bytes;
  // The log does not give the caches' size, but today's hold much of this.
  if (setup.array_bytes && *setup.array_bytes < 64 * MiB) conditions["short_working_set"] = true;
  reading.rank = setup.threads.value_or(0) * 1e13 + setup.array_bytes.value_or(0);
}

void refuse_failed_validation(const Log& log, std::size_t from) {
  for (std::size_t at = from; at < from + 4; ++at) {
    if (log.has(at, "Failed Validation") || log.has(at, "Validation failed"))
      log.fail(at, "the tool's own validation failed, so its figures are void");
  }
}

std::optional<double> first_number(const std::string& text) {
  const auto words = split(replaced(text, ",", " "), ' ');
  return words.empty() ? std::nullopt : number_of(words.front());
}

void note_babelstream_setup(const Log& log, std::size_t at, Setup& setup, LogContents& contents) {
  if (log.line(at).starts_with("Implementation:")) {
    const std::string model = lower_case(log.after(at, ":"));
    // Other models run on either, and the log does not always say which.
    if (model == "openmp" || model == "tbb") setup.stem = "ram.bandwidth.";
    if (model == "serial") setup.stem = "ram.core_bandwidth.";
    if (model == "cuda" || model == "hip")
      std::tie(setup.stem, setup.place) = std::pair("gpu.bandwidth.", model + ":0");
  }
  if (const auto size = first_number(log.after(at, "Array size:")); size && *size >= 1)
    setup.array_bytes = *size * (log.has(at, " MiB")                         ? MiB
                                 : log.has(at, " MB")                        ? 1e6
                                 : log.has(at, " KiB")                       ? KiB
                                 : log.has(at, " GiB")                       ? GiB
                                 : log.has(at, " GB") && !log.has(at, " KB") ? 1e9
                                                                             : 1e3);
  if (log.line(at).starts_with("Using ") && setup.place != host)
    contents.add_gpu(setup.place, log.after(at, " device "));
}

double rate_factor(const Log& log, std::size_t header) {
  const std::string text = lower_case(log.line(header));
  for (const auto& [symbol, factor] :
       {std::pair<const char*, double>{"mib", MiB}, {"gib", GiB}, {"mb", 1e6}, {"gb", 1e9}}) {
    if (text.find(symbol) != std::string::npos) return factor;
  }
  log.garbled(header, "the header names no unit");
}

}  // namespace

std::optional<std::size_t> read_stream(const Log& log, std::size_t at, LogContents& contents) {
  const auto is_header = [&](std::size_t i) {
    return log.line(i).starts_with("Function") && log.has(i, "Rate") && log.has(i, "MB/s");
  };
  if (!log.has(at, "STREAM version") && !log.has(at, "bytes per array element") &&
      !log.has(at, "bytes per DOUBLE") && !is_header(at))
    return {};
  Setup setup{"STREAM"};
  double width = 8;
  for (const std::size_t start = at; !is_header(at); ++at) {
    if (at >= log.size() || (at > start && log.has(at, "STREAM version")))
      log.cut_off(at, "STREAM's table is missing");
    width = first_number(log.after(at, "This system uses")).value_or(width);
    if (const auto count = first_number(log.after(at, "Array size =")); count > 0)
      setup.array_bytes = *count * width;
    if (log.line(at).starts_with("Number of Threads")) setup.threads = first_number(log.after(at, "="));
  }
  setup.stem = setup.threads == 1 ? "ram.core_bandwidth." : "ram.bandwidth.";
  std::size_t decimals = 0;
  for (const std::string name : {"Copy", "Scale", "Add", "Triad"}) {
    for (++at; at < log.size() && !log.line(at).starts_with(name + ":") && !log.has(at, "-----");) ++at;
    const auto words = log.words(at);
    if (at + 1 >= log.size() && (words.size() != 5 || decimals_of(words.back()) < decimals))
      log.cut_off(at, "STREAM's row for " + name + " is not whole");
    if (words.size() != 5 || words[0] != name + ":")
      log.garbled(at, "STREAM's row for " + name + " should be here, with four numbers");
    for (std::size_t column = 2; column < words.size(); ++column) log.number(at, words[column]);
    decimals = decimals_of(words.back());
    add_kernel(log, at, setup, lower_case(name), log.number(at, words[1]) * 1e6, words[3], contents);
  }
  refuse_failed_validation(log, at);
  return at + 1;
}

std::optional<std::size_t> read_babelstream(const Log& log, std::size_t at, LogContents& contents) {
  const auto is_csv_header = [&](std::size_t i) { return log.line(i).starts_with("function,num_times"); };
  const auto is_banner = [&](std::size_t i) { return log.line(i) == "BabelStream" || log.line(i) == "GPU-STREAM"; };
  if (!is_banner(at) && !is_csv_header(at)) return {};
  const bool has_dot = log.line(at) != "GPU-STREAM";
  Setup setup{"BabelStream"};
  for (const std::size_t start = at; !log.line(at).starts_with("Function") && !is_csv_header(at); ++at) {
    if (at >= log.size() || (at > start && is_banner(at))) log.cut_off(at, "BabelStream's table is missing");
    refuse_failed_validation(log, at);
    note_babelstream_setup(log, at, setup, contents);
  }
  const bool is_csv = is_csv_header(at);
  const double factor = rate_factor(log, at);
  std::vector<std::string> names;
  for (++at; at < log.size(); ++at) {
    const auto words = is_csv ? split(log.line(at), ',') : log.words(at);
    if (words.empty() || !contains(std::array{"Copy", "Mul", "Add", "Triad", "Dot", "Nstream"}, words[0])) break;
    if (words.size() != (is_csv ? 8 : 5) || (!is_csv && decimals_of(words[4]) < decimals_of(words[3])))
      at + 1 >= log.size() ? log.cut_off(at, "the last row is not whole")
                           : log.garbled(at, "the columns have run together, or one is missing");
    for (std::size_t column = 1; column < words.size(); ++column) log.number(at, words[column]);
    if (is_csv) setup.array_bytes = log.number(at, words[2]) * log.number(at, words[3]);
    names.push_back(lower_case(words[0]));
    add_kernel(log, at, setup, names.back(), log.number(at, words[is_csv ? 4 : 1]) * factor, words[is_csv ? 5 : 2],
               contents);
  }
  if (names.empty() || (names.size() > 1 || names[0] == "copy") != contains(names, has_dot ? "dot" : "triad"))
    at >= log.size() ? log.cut_off(at, "BabelStream's table lacks rows")
                     : log.garbled(at, "a row of BabelStream's table should be here");
  return at;
}

}  // namespace hwlimits
