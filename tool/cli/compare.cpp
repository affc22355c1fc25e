#include <iostream>

#include "cli/compare_output.hpp"
#include "cli/machines.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {

int compare_command(const CompareRequest& request, Format format) {
  auto machines = load_machines(request.machines);
  if (machines.size() < 2)
    throw BadInput(
        "there is only one machine; name two or more results, and with --pool give each side its own --label");
  if (request.machines.anonymize) anonymize(machines, request.machines.labels);
  const Comparison comparison = compare(machines, request.threshold.value_or(default_threshold));
  for (std::size_t m = 1; request.fail_on_regression && comparison.regressions.empty() && m < machines.size();
       ++m) {
    const auto is_judged = [&](const Row& row) {
      return row.cells[m] && row.cells[m]->ratio && row.cells[m]->ratio->change != Change::not_comparable;
    };
    if (std::none_of(comparison.rows.begin(), comparison.rows.end(), is_judged))
      throw BadInput("{} has no figure that is comparable with {}, so no regression could show; measure both alike",
                     machines[m].name, machines[0].name);
  }
  std::cout << (format == Format::json       ? comparison_as_json(comparison)
                : format == Format::csv      ? comparison_as_csv(comparison)
                : format == Format::markdown ? comparison_as_markdown(comparison)
                                             : comparison_as_text(comparison, Style::of_standard_output()))
            << std::flush;
  for (const auto& warning : comparison.warnings) {
    if (format == Format::csv) std::cerr << printable(warning) << '\n';
  }
  if (!request.fail_on_regression || comparison.regressions.empty()) return exit_status::done;
  std::cerr << printable(fmt::format("{}: {}", counted(comparison.regressions.size(), "regression"),
                                     first_few(comparison.regressions, 8)))
            << '\n';
  return exit_status::refused;
}

}  // namespace hwlimits
