#include <iostream>

#include "cli/commands.hpp"
#include "render/compare_output.hpp"
#include "runner/catalog.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

struct CompareArguments {
  MachineChoice machines;
  std::optional<double> threshold;
  bool fail_on_regression = false;
  Format format = Format::text;
};

/// "No regression" must not be the answer where none could show.
void refuse_incomparable(const Comparison& comparison) {
  for (std::size_t m = 1; m < comparison.names.size(); ++m) {
    const auto is_judged = [&](const Row& row) {
      return row.cells[m] && row.cells[m]->ratio && row.cells[m]->ratio->change != Change::not_comparable;
    };
    if (std::none_of(comparison.rows.begin(), comparison.rows.end(), is_judged))
      throw BadInput("{} has no figure that is comparable with {}, so no regression could show; measure both alike",
                     comparison.names[m], comparison.names[0]);
  }
}

std::string comparison_as(Format format, const Comparison& comparison) {
  if (format == Format::json) return comparison_as_json(comparison);
  if (format == Format::csv) return comparison_as_csv(comparison);
  if (format == Format::markdown) return comparison_as_markdown(comparison);
  return comparison_as_text(comparison, Style::of_standard_output());
}

int compare_machines(const CompareArguments& given) {
  auto machines = load_machines(given.machines);
  if (machines.size() < 2)
    throw BadInput(
        "there is only one machine; name two or more results, and with --pool give each side its own --label");
  if (given.machines.anonymize) anonymize(machines, given.machines.labels);
  const Comparison comparison = compare(machines, extended(installed_vocabulary(), machines), given.threshold);
  if (given.fail_on_regression && comparison.regressions.empty()) refuse_incomparable(comparison);
  std::cout << comparison_as(given.format, comparison) << std::flush;
  for (const auto& warning : comparison.warnings) {
    if (given.format == Format::csv) std::cerr << printable(warning) << '\n';
  }
  if (!given.fail_on_regression || comparison.regressions.empty()) return exit_status::done;
  std::cerr << printable(fmt::format("{}: {}", counted(comparison.regressions.size(), "regression"),
                                     first_few(comparison.regressions, 8)))
            << '\n';
  return exit_status::refused;
}

Action declare_compare(CommandLine& line) {
  const auto given = std::make_shared<CompareArguments>();
  declare_machines(line, given->machines, "Two or more results; a folder is the runs of one machine");
  line.flag("--fail-on-regression", "End with status 1 if any figure is worse than the first's",
            given->fail_on_regression);
  line.on_value("--threshold", "SHARE", "The smallest change that counts (default 5%)",
                [given](const std::string& text) { given->threshold = parse_share("--threshold", text); });
  declare_formats(line, given->format,
                  {{Format::json, "Print JSON"}, {Format::csv, "Print CSV"}, {Format::markdown, "Print Markdown"}});
  return [given](const Invocation&) { return compare_machines(*given); };
}

}  // namespace

const Subcommand compare_command{"compare", declare_compare, "Give each figure's ratio to the first result's",
                                 "before.json after.json --fail-on-regression"};

}  // namespace hwlimits
