#include <iostream>
#include <sstream>

#include "cli/commands.hpp"
#include "cli/screen.hpp"
#include "inputs/fleet_folder.hpp"
#include "inputs/profile_file.hpp"
#include "privacy/anonymize.hpp"
#include "render/outputs.hpp"
#include "runner/catalog.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

struct CompareArguments {
  MachineChoice machines;
  bool fail_on_regression = false;
  std::optional<Path> profile;
  std::optional<Path> junit;
  Format format = Format::text;
};

std::optional<profiling::Forecasts> forecasts_on(const std::vector<Machine>& machines, const Vocabulary& vocabulary,
                                                 const CompareArguments& given,
                                                 const std::vector<std::string>& names) {
  if (!given.profile) return {};
  if (given.format == Format::csv)
    throw BadInput("--csv has only the machines' figures; use --json with --profile");
  const profiling::Profile profile = load_profile(*given.profile);
  std::vector<Result> results;
  for (const Machine& machine : machines) {
    results.push_back(pooled_runs(machine, vocabulary));
    results.back().name = names.at(results.size() - 1);
  }
  return forecasts_for(given.machines.anonymize ? anonymized(profile) : profile, results);
}

int compare_machines(const CompareArguments& given) {
  const auto machines = load_machines(given.machines);
  if (machines.size() < 2)
    throw BadInput(
        "there is only one machine; name two or more results, and with --pool give each side its own --label");
  const Vocabulary vocabulary = extended(installed_vocabulary(), machines);
  const Comparison comparison = judge_machines(machines, given.machines, vocabulary, true).comparison;
  const auto forecasts = forecasts_on(machines, vocabulary, given, comparison.names);
  std::vector<Path> inputs;
  for (const auto& input : given.machines.inputs) append(inputs, files_behind(input));
  if (given.profile) inputs.push_back(*given.profile);
  auto junit = OutputGuard(inputs).named("--junit", given.junit, FileKind::other);

  Document document = comparison_document(comparison, given.format != Format::latex);
  if (forecasts) add_forecasts(document, *forecasts);
  if (given.fail_on_regression) document.answer = {comparison.verdict(), regression_line(comparison)};
  const Screen screen({given.junit});
  if (given.format == Format::text) screen.print(document);
  if (given.format == Format::markdown) screen.print(as_markdown(document));
  if (given.format == Format::latex) screen.print(as_latex(document));
  if (given.format == Format::json) {
    Json json = comparison_json(comparison);
    if (forecasts) json["profile"] = forecasts_json(*forecasts);
    screen.print_json(json);
  }
  if (given.format == Format::csv) {
    std::ostringstream table;
    write_comparison_csv(table, comparison);
    screen.print(table.str());
  }
  for (const auto& warning : comparison.all_warnings()) {
    if (given.format == Format::csv || given.format == Format::latex) std::cerr << printable(warning) << '\n';
  }
  if (junit) junit->write(as_junit("hwlimits compare", comparison_suites(comparison)));
  if (!given.fail_on_regression || comparison.verdict() == Verdict::pass) return exit_status::done;
  std::cerr << printable(regression_line(comparison)) << '\n';
  return exit_status_of(comparison.verdict());
}

Action declare_compare(CommandLine& line) {
  const auto given = std::make_shared<CompareArguments>();
  declare_machines(line, given->machines, "Two or more results, or profiles; a folder is the runs of one machine");
  line.flag("--fail-on-regression",
            "End with status 1 if any figure is worse than the first's, or 3 if that is not known",
            given->fail_on_regression);
  line.value("--profile", "FILE", "Say which difference matters to this program, and bound its time on each",
             given->profile);
  line.on_value("--threshold", "SHARE", "The smallest change that counts (default 5%)",
                [given](const std::string& text) { given->machines.threshold = parse_share("--threshold", text); });
  line.value("--junit", "FILE", "Also write each figure's verdict as JUnit XML", given->junit);
  declare_formats(line, given->format,
                  {{Format::json, "Print JSON"},
                   {Format::csv, "Print CSV"},
                   {Format::markdown, "Print Markdown"},
                   {Format::latex, "Print the tables as LaTeX"}});
  return [given](const Invocation&) { return compare_machines(*given); };
}

}  // namespace

const Subcommand compare_command{"compare", declare_compare,
                                 "Say which machine, or which build of a program, is better",
                                 "before.json after.json --fail-on-regression"};

}  // namespace hwlimits
