#include <iostream>

#include "cli/catalog.hpp"
#include "cli/commands.hpp"
#include "cli/table.hpp"
#include "support/text.hpp"

namespace hwlimits {

int list_command(Format format) {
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

}  // namespace hwlimits
