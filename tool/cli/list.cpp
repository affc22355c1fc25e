#include "cli/commands.hpp"
#include "cli/screen.hpp"
#include "render/document.hpp"
#include "runner/catalog.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

int list_benchmarks(Format format) {
  Document document;
  std::vector<std::string> items;
  for (const auto& entry : find_benchmarks()) {
    const Description& description = entry.description;
    items.push_back(to_json(description));
    std::vector<std::string> metrics;
    for (const auto& metric : description.metrics) metrics.push_back(metric.id);
    const std::string about = entry.fault.empty() ? description.summary : "broken: " + entry.fault;
    document.add(Heading{fmt::format("{} ({}): {}", description.id, description.topic, about)});
    document.add(Paragraph{.text = join(metrics, ", "), .margin = "    "});
  }
  format == Format::json ? Screen().print("{\"benchmarks\": [\n" + join(items, ",\n") + "]}\n")
                         : Screen().print(document);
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
