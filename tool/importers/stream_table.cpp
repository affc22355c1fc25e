#include "importers/stream_table.hpp"

#include <cmath>

namespace hwlimits {

std::size_t decimals_of(const std::string& word) { return word.size() - std::min(word.size(), word.find('.') + 1); }

void add_kernel(const Log& log, std::size_t at, const Setup& setup, const std::string& name, double rate,
                const std::string& fastest, LogContents& contents) {
  const double seconds = log.number(at, fastest);
  const double rounding =
      fastest.find('e') == std::string::npos ? std::pow(10, -static_cast<double>(decimals_of(fastest))) : 0;
  double arrays = 2;
  if (name == "add" || name == "triad") arrays = 3;
  if (name == "nstream") arrays = 4;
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

}  // namespace hwlimits
