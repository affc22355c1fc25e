// McCalpin's STREAM.
#include "importers/stream_table.hpp"

namespace hwlimits {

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

}  // namespace hwlimits
