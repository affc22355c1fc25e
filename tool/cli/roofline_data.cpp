// Gives the Python package the numbers of a roofline, which it draws on its caller's axes.
#include "cli/commands.hpp"
#include "cli/screen.hpp"
#include "inputs/user_files.hpp"
#include "report/charts.hpp"
#include "runner/catalog.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

int print_roofline(const Path& file, const std::optional<std::string>& place) {
  const Result result = load_result(file);
  const Vocabulary vocabulary = installed_vocabulary({result});
  std::vector<Place> places{place ? Place(*place) : host};
  if (!place) append(places, result.gpus());
  for (const auto& on : places) {
    const Attachments charts = roofline_chart({&result, on}, {vocabulary});
    if (charts.empty()) continue;
    Screen().print_json(charts.front().drawing);
    return exit_status::done;
  }
  throw BadInput("{} has no roofline on {}, which needs both a peak rate and a bandwidth", result.name,
                 places.front());
}

Action declare_roofline_data(CommandLine& line) {
  const auto given = std::make_shared<std::pair<Path, std::optional<std::string>>>();
  line.value("RESULT", "", "", given->first).required();
  line.value("--on", "PLACE", "", given->second);
  return [given](const Invocation&) { return print_roofline(given->first, given->second); };
}

}  // namespace

const Subcommand roofline_data_command{"roofline-data", declare_roofline_data};

}  // namespace hwlimits
