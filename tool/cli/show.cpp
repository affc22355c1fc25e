#include <iostream>

#include "cli/commands.hpp"
#include "cli/screen.hpp"
#include "formats/profile_json.hpp"
#include "inputs/profile_file.hpp"
#include "privacy/anonymize.hpp"
#include "render/exports.hpp"
#include "render/outputs.hpp"
#include "result/result_json.hpp"
#include "runner/catalog.hpp"

namespace hwlimits {
namespace {

struct ShowArguments {
  Path file;
  bool anonymize = false;
  Format format = Format::text;
};

void print_profile(const ShowArguments& given, const profiling::Profile& loaded) {
  if (given.format == Format::csv || given.format == Format::prometheus)
    throw BadInput("{} is a profile, which has no metrics to export; use --json", given.file.string());
  const profiling::Profile profile = given.anonymize ? anonymized(loaded) : loaded;
  given.format == Format::json ? Screen().print(profile_as_json(profile))
                               : Screen().print(profile_document(profile, false));
}

void print_result(const ShowArguments& given, Result loaded) {
  // A result may be large, and so it is moved at each step.
  std::vector<Machine> machines(1, {loaded.name, {}});
  machines.front().runs.push_back(std::move(loaded));
  const Vocabulary vocabulary =
      given.format == Format::text ? extended(installed_vocabulary(), machines) : Vocabulary();
  const Judgement judgement =
      judge_machines(std::move(machines), {.inputs = {}, .anonymize = given.anonymize}, vocabulary, false);
  const JudgedMachine& judged = judgement.machines.front();
  const Result& result = judged.pooled;
  if (given.format == Format::csv) {
    std::cout << "name," << metric_columns << '\n';
    for (const auto& metric : result.metrics) write_csv(std::cout, metric_record(result.name, metric));
  } else if (given.format == Format::prometheus) {
    write_prometheus(std::cout, {{result, judged.health}});
  } else if (given.format == Format::json) {
    std::cout << to_json(result);
  } else {
    Screen().print_summary(result, judged.health, vocabulary);
  }
}

Action declare_show(CommandLine& line) {
  const auto given = std::make_shared<ShowArguments>();
  line.value("RESULT", "", "A result, or a profile", given->file).required();
  declare_formats(line, given->format,
                  {{Format::json, "Print JSON"},
                   {Format::csv, "Print every metric as CSV"},
                   {Format::prometheus, "Print gauges for node_exporter's text-file collector"}});
  declare_anonymize(line, given->anonymize);
  return [given](const Invocation&) {
    auto loaded = load_result_or_profile(given->file);
    if (const auto* profile = std::get_if<profiling::Profile>(&loaded)) print_profile(*given, *profile);
    if (auto* result = std::get_if<Result>(&loaded)) {
      const std::string inner = result->check && given->format == Format::text ? result->check->profile : "";
      print_result(*given, std::move(*result));
      if (!inner.empty()) Screen().print("\n");
      if (!inner.empty()) print_profile(*given, profiling::parse_profile(inner, given->file.string()));
    }
    return exit_status::done;
  };
}

}  // namespace

const Subcommand show_command{"show", declare_show, "Print a saved summary again", "box.json --csv"};

}  // namespace hwlimits
