#include <iostream>

#include "cli/commands.hpp"
#include "cli/screen.hpp"
#include "formats/profile_json.hpp"
#include "inputs/fleet_folder.hpp"
#include "inputs/profile_file.hpp"
#include "inputs/user_files.hpp"
#include "judge/lookup.hpp"
#include "privacy/anonymize.hpp"
#include "render/exports.hpp"
#include "render/outputs.hpp"
#include "result/result_json.hpp"
#include "runner/catalog.hpp"

namespace hwlimits {
namespace {

struct ShowArguments {
  std::vector<Path> files;
  bool anonymize = false;
  std::optional<std::string> wanted;
  CsvContent content = CsvContent::metrics;
  Format format = Format::text;
};

void print_profile(const ShowArguments& given, const profiling::Profile& loaded) {
  if (given.format == Format::prometheus)
    throw BadInput("{} is a profile, which has no metrics to export; use --json", given.files.front().string());
  const profiling::Profile profile = given.anonymize ? anonymized(loaded) : loaded;
  if (given.format == Format::json) return Screen().print(profile_as_json(profile));
  const Document document = profile_document(profile, false);
  given.format == Format::latex ? Screen().print(as_latex(document)) : Screen().print(document);
}

void print_result(const ShowArguments& given, Result loaded) {
  // A result may be large, and so it is moved at each step.
  std::vector<Machine> machines(1, {loaded.name, {}});
  machines.front().runs.push_back(std::move(loaded));
  const bool is_summary = given.format == Format::text || given.format == Format::latex;
  const Vocabulary vocabulary = is_summary ? extended(installed_vocabulary(), machines) : Vocabulary();
  const Judgement judgement =
      judge_machines(std::move(machines), {.inputs = {}, .anonymize = given.anonymize}, vocabulary, false);
  const JudgedMachine& judged = judgement.machines.front();
  const Result& result = judged.pooled;
  if (given.format == Format::prometheus) {
    write_prometheus(std::cout, {{result, judged.health}});
  } else if (given.format == Format::json) {
    std::cout << to_json(result);
  } else if (given.format == Format::latex) {
    Screen().print(as_latex(summary_document(result, judged.health, vocabulary, Style().width)));
  } else {
    Screen().print_summary(result, judged.health, vocabulary);
  }
}

Result only_result(const Path& file) {
  auto loaded = load_result_or_profile(file);
  if (auto* result = std::get_if<Result>(&loaded)) return std::move(*result);
  throw BadInput("{} is a profile, which has no metrics to export; use --json", file.string());
}

void print_csv(const ShowArguments& given) {
  const auto files = with_folders_opened(given.files);
  std::vector<Result> results;
  for (const auto& file : files) results.push_back(only_result(file));
  name_apart(results, files);
  std::vector<Machine> machines;
  for (auto& result : results) machines.emplace_back(Machine{result.name, {}}).runs.push_back(std::move(result));
  if (given.anonymize) anonymize_runs(machines, {});
  write_csv_header(std::cout, given.content);
  for (const auto& machine : machines) write_csv(std::cout, machine.runs.front(), given.content);
}

int print_value(const ShowArguments& given, const std::string& wanted) {
  Result loaded = only_result(given.files.front());
  std::vector<Machine> machines(1, {loaded.name, {}});
  machines.front().runs.push_back(std::move(loaded));
  if (given.anonymize) anonymize_runs(machines, {});
  const Lookup found = look_up(machines.front().runs.front(), wanted);
  if (!found.text) {
    std::cerr << printable(fmt::format("{} {}", given.files.front().string(), found.why_absent)) << '\n';
    return exit_status::no_verdict;
  }
  Screen().print(printable(*found.text) + "\n");
  return exit_status::done;
}

int show(const ShowArguments& given) {
  if (given.content != CsvContent::metrics && given.format != Format::csv)
    throw BadInput("--facts and --curves go with --csv");
  if (given.format == Format::csv) {
    print_csv(given);
    return exit_status::done;
  }
  if (given.files.size() > 1)
    throw BadInput("only --csv takes several results; name one, or see them side by side with `hwlimits compare`");
  if (given.wanted) return print_value(given, *given.wanted);
  auto loaded = load_result_or_profile(given.files.front());
  if (const auto* profile = std::get_if<profiling::Profile>(&loaded)) print_profile(given, *profile);
  if (auto* result = std::get_if<Result>(&loaded)) {
    const std::string inner = result->check && given.format == Format::text ? result->check->profile : "";
    print_result(given, std::move(*result));
    if (!inner.empty()) Screen().print("\n");
    if (!inner.empty()) print_profile(given, profiling::parse_profile(inner, given.files.front().string()));
  }
  return exit_status::done;
}

Action declare_show(CommandLine& line) {
  const auto given = std::make_shared<ShowArguments>();
  line.list("RESULT", "", "A result or a profile; with --csv, several results or folders", given->files).required();
  Flag get = line.value("--get", "NAME[@PLACE]", "Print one metric or fact in base units, or end with status 3",
                        given->wanted);
  for (const Flag& format :
       declare_formats(line, given->format,
                       {{Format::json, "Print JSON"},
                        {Format::csv, "Print every metric as CSV"},
                        {Format::latex, "Print the tables as LaTeX"},
                        {Format::prometheus, "Print gauges for node_exporter's text-file collector"}}))
    get.excludes(format);
  const Flag facts = line.on_flag("--facts", "With --csv: print the facts instead",
                                  [given] { given->content = CsvContent::facts; });
  line.on_flag("--curves", "With --csv: print the curves' points instead",
               [given] { given->content = CsvContent::curves; })
      .excludes(facts);
  declare_anonymize(line, given->anonymize);
  return [given](const Invocation&) { return show(*given); };
}

}  // namespace

const Subcommand show_command{"show", declare_show, "Print a saved summary again", "box.json --csv"};

}  // namespace hwlimits
