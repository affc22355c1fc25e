#include <iostream>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/machines.hpp"
#include "cli/summary.hpp"
#include "cli/table_formats.hpp"
#include "result/result_json.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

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

int show_command(const Path& file, bool anonymized, Format format) {
  std::vector<Machine> machines{{"", {load_result(file)}}};
  if (anonymized) anonymize(machines, {});
  const Result& result = machines.front().runs.front();
  std::cout << (format == Format::csv    ? to_csv(result)
                : format == Format::json ? to_json(result)
                                         : summary_of(result, Style::of_standard_output()));
  return exit_status::done;
}

}  // namespace hwlimits
