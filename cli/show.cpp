#include <iostream>

#include "cli/commands.hpp"
#include "cli/summary.hpp"
#include "result/error.hpp"
#include "result/result_json.hpp"
#include "result/text.hpp"

namespace hwlimits {
namespace {

/// Quoted where it must be, and with a leading apostrophe where a spreadsheet would run it as a formula.
std::string csv_text(std::string text) {
  const std::string bare = trim(text);
  if (!bare.empty() && std::string_view("=+-@").find(bare.front()) != std::string_view::npos) text.insert(0, "'");
  if (text.find_first_of("\",;\t\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + "\"";
}

std::string csv_number(std::optional<double> number) { return number ? fmt::format("{}", *number) : ""; }

std::string to_csv(const Result& result) {
  std::string text = "name,id,on,value,low,high,unit,statistic,better,limit,benchmark\n";
  for (const auto& metric : result.metrics) {
    const Figure& figure = metric.figure;
    text +=
        join({csv_text(result.name), csv_text(metric.id), csv_text(metric.on), csv_number(figure.value),
              csv_number(figure.low), csv_number(figure.high), csv_text(metric.unit), csv_text(figure.statistic),
              name_of(metric.better), csv_number(metric.limit), csv_text(metric.benchmark)},
             ",") +
        "\n";
  }
  return text;
}

}  // namespace

Result load_result(const Path& file) { return parse_result(read_user_file(file, max_result_bytes), file); }

int show_command(const Path& file, Format format) {
  const Result result = load_result(file);
  std::cout << (format == Format::csv    ? to_csv(result)
                : format == Format::json ? to_json(result)
                                         : summary_of(result, Style::of_standard_output()));
  return exit_status::done;
}

}  // namespace hwlimits
