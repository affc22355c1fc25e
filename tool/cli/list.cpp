#include <iostream>

#include "cli/commands.hpp"
#include "render/table.hpp"
#include "runner/catalog.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

int list_benchmarks(Format format) {
  const Style style = Style::of_standard_output();
  std::vector<std::string> items;
  for (const auto& entry : find_benchmarks()) {
    const Description& description = entry.description;
    if (format == Format::json) {
      items.push_back(to_json(description));
      continue;
    }
    std::vector<std::string> metrics;
    for (const auto& metric : description.metrics) metrics.push_back(metric.id);
    const std::string about = entry.fault.empty() ? description.summary : "broken: " + entry.fault;
    items.push_back(style.bold(printable(description.id)) + printable(" (" + description.topic + "): " + about) +
                    "\n" + (metrics.empty() ? "" : wrap("    ", join(metrics, ", "), style)));
  }
  std::cout << (format == Format::json ? "{\"benchmarks\": [\n" + join(items, ",\n") + "]}\n" : join(items, ""));
  return exit_status::done;
}

Action declare_list(CommandLine& line) {
  const auto format = std::make_shared<Format>(Format::text);
  declare_json(line, *format);
  return [format](const Invocation&) { return list_benchmarks(*format); };
}

}  // namespace

const Subcommand list_command{"list", declare_list, "List the benchmarks and their metrics", "--json"};

}  // namespace hwlimits
