// BabelStream, and GPU-STREAM before it.
#include <array>

#include "importers/stream_table.hpp"

namespace hwlimits {
namespace {

double size_factor(const Log& log, std::size_t at) {
  if (log.has(at, " MiB")) return MiB;
  if (log.has(at, " MB")) return 1e6;
  if (log.has(at, " KiB")) return KiB;
  if (log.has(at, " GiB")) return GiB;
  return log.has(at, " GB") && !log.has(at, " KB") ? 1e9 : 1e3;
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
    setup.array_bytes = *size * size_factor(log, at);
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
