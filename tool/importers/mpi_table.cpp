#include "importers/mpi_table.hpp"

namespace hwlimits {

bool is_row(const std::vector<std::string>& words) {
  if (words.empty() || !is_digit(words[0][0])) return false;
  const bool is_size = words[0].find_first_not_of("0123456789") == std::string::npos;
  if (words.size() == 1) return words[0].find_first_of(":/-") == std::string::npos;
  return is_size ? words.size() == 2 || is_digit(words[1][0])
                 : words[0].find_first_of(":/-") == std::string::npos && number_of(words.back());
}

double decimal_at(const Log& log, std::size_t at, const std::string& word) {
  const double value = log.number(at, word);
  if (word.find('.') == std::string::npos || word.size() - word.find('.') < 3)
    at + 1 >= log.size() ? log.cut_off(at, "the last number is not whole")
                         : log.garbled(at, word + " lacks its decimals");
  return value;
}

void add_latency(LogContents& contents, const char* tool, const std::string& name, const Rows& rows, bool is_ours) {
  const auto small = std::find_if(rows.begin(), rows.end(), [](const auto& row) { return row.first == 8; });
  const auto& row = small != rows.end() ? *small : rows.front();
  Reading& reading = contents.add(tool, name, unit::seconds, row.second, "mean");
  reading.metric.conditions["size"] = row.first;
  reading.curve = size_curve(unit::seconds, rows);
  if (is_ours) reading.curve->id = "mpi.latency";
  if (is_ours && small != rows.end()) reading.same_as = "mpi.latency";
}

void add_peak(LogContents& contents, const char* tool, const std::string& name, const Rows& rows,
              const std::string& ours) {
  const auto peak =
      std::max_element(rows.begin(), rows.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  if (peak == rows.end() || peak->second == 0) return;
  Reading& reading = contents.add(tool, name, unit::bandwidth, peak->second, "mean");
  reading.metric.conditions["size"] = peak->first;
  reading.curve = size_curve(unit::bandwidth, rows);
  reading.curve->id = ours;
  // A run that stops at small sizes has not seen the peak.
  if (rows.back().first >= MiB) reading.same_as = ours;
}

}  // namespace hwlimits
