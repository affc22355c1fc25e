#include <iostream>

#include "cli/commands.hpp"
#include "cli/screen.hpp"
#include "inputs/profile_file.hpp"
#include "privacy/anonymize.hpp"
#include "render/outputs.hpp"
#include "runner/catalog.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

struct CompareArguments {
  MachineChoice machines;
  std::optional<double> threshold;
  bool fail_on_regression = false;
  std::optional<Path> profile;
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
  const Comparison comparison =
      judge_machines(machines, given.machines, vocabulary, true, given.threshold).comparison;
  const auto forecasts = forecasts_on(machines, vocabulary, given, comparison.names);
  Document document = comparison_document(comparison);
  if (forecasts) add_forecasts(document, *forecasts);
  if (given.fail_on_regression) document.answer = {comparison.verdict(), regression_line(comparison)};
  if (given.format == Format::text) Screen().print(document);
  if (given.format == Format::markdown) Screen().print(as_markdown(document));
  if (given.format == Format::json) {
    Json json = comparison_json(comparison);
    if (forecasts) json["profile"] = forecasts_json(*forecasts);
    Screen().print_json(json);
  }
  if (given.format == Format::csv) write_comparison_csv(std::cout, comparison);
  for (const auto& warning : comparison.warnings) {
    if (given.format == Format::csv) std::cerr << printable(warning) << '\n';
  }
  if (!given.fail_on_regression || comparison.verdict() == Verdict::pass) return exit_status::done;
  std::cerr << printable(regression_line(comparison)) << '\n';
  return exit_status_of(comparison.verdict());
}

Action declare_compare(CommandLine& line) {
  const auto given = std::make_shared<CompareArguments>();
  declare_machines(line, given->machines, "Two or more results; a folder is the runs of one machine");
  line.flag("--fail-on-regression",
            "End with status 1 if any figure is worse than the first's, or 3 if that is not known",
            given->fail_on_regression);
  line.value("--profile", "FILE", "Say which difference matters to this program, and bound its time on each",
             given->profile);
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
