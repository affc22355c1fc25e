#include <sstream>

#include "cli/commands.hpp"
#include "cli/result_output.hpp"
#include "cli/screen.hpp"
#include "inputs/fleet_folder.hpp"
#include "inputs/user_files.hpp"
#include "machine/process.hpp"
#include "render/outputs.hpp"
#include "runner/burn.hpp"
#include "runner/card_readings.hpp"
#include "runner/health_run.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

struct HealthArguments {
  /// With none, this machine is measured.
  std::vector<Path> results;
  std::optional<double> burn_seconds;
  RunRequest request;
  std::optional<Path> output;
  bool html = false;
  std::optional<Path> junit;
  Format format = Format::text;

  /// A burn-in may have taken a day, so it is always saved.
  bool saves() const { return output || html || burn_seconds; }
};

void refuse_bad_health_flags(const HealthArguments& given) {
  if (!given.results.empty() && given.burn_seconds)
    throw BadInput("--burn loads this machine, so it takes no result files");
  if (!given.results.empty() && given.saves())
    throw BadInput(
        "-o and --html save what is measured, and with result files nothing is; `hwlimits report` draws those");
  if (given.request.options.sustain)
    throw BadInput("--sustain belongs to `hwlimits run`; here --burn holds full load");
}

Result examine_this_machine(const HealthArguments& given, std::optional<ResultOutput>& output) {
  catch_stop_signals();
  if (!given.burn_seconds) return measure_for_health(given.request);
  return burn_in(given.request, *given.burn_seconds, [&](const Result& so_far) { output->file.save(so_far); });
}

int judge_health(const HealthArguments& given) {
  refuse_bad_health_flags(given);
  const auto files = with_folders_opened(given.results);
  OutputGuard guard(files);
  std::optional<ResultOutput> output;
  if (given.saves()) output.emplace(guard, given.output, given.html, given.burn_seconds.has_value());
  auto junit = guard.named("--junit", given.junit, FileKind::other);
  auto results = load_results(files);
  if (results.empty()) results.push_back(examine_this_machine(given, output));
  if (output) output->file.finish(results.front());

  std::vector<ExaminedMachine> machines;
  const Yardsticks yardsticks{.remit = given.results.empty() ? Remit::whole_machine : Remit::topics_run};
  for (const auto& result : results) machines.push_back({result, health_of(result, yardsticks)});
  const Screen screen({given.output, given.junit});
  std::vector<std::string> texts;
  for (const auto& document : health_documents(machines)) texts.push_back(as_text(document, screen.style()));
  if (given.format == Format::text) screen.print(join(texts, "\n"));
  if (given.format == Format::json) screen.print_json(health_json(machines));
  if (given.format == Format::prometheus) {
    std::ostringstream gauges;
    write_prometheus(gauges, machines);
    screen.print(gauges.str());
  }
  if (junit) junit->write(as_junit("hwlimits health", health_suites(machines)));
  if (output) output->deliver();
  return exit_status_of(verdict_of(machines));
}

Action declare_health(CommandLine& line) {
  const auto given = std::make_shared<HealthArguments>();
  line.list("RESULT", "", "Results, or folders of them; with none, this machine is measured", given->results);
  line.on_value("--burn", "TIME", "Load the CPUs, the RAM and every GPU for this long, such as 10m",
                [given](const std::string& text) {
                  given->burn_seconds = parse_flag("--burn", text, unit::seconds, 1);
                  if (*given->burn_seconds > 24 * 3600)
                    throw BadInput("--burn: {} is too long; give at most 24h", text);
                });
  line.value("-o,--output", "FILE", "Save what was measured as a result; a burn-in is always saved", given->output);
  line.flag("--html", "Also write the report beside the result", given->html);
  line.value("--name", "NAME", "The result's name; by default the node's", given->request.name);
  declare_measuring(line, given->request);
  line.value("--junit", "FILE", "Also write the checks as JUnit XML", given->junit);
  declare_formats(
      line, given->format,
      {{Format::json, "Print JSON"},
       {Format::prometheus, "Print the verdict and the figures for node_exporter's text-file collector"}});
  return [given](const Invocation& invocation) {
    given->request.tool = invocation.tool;
    return judge_health(*given);
  };
}

Action declare_watch_cards(CommandLine& line) {
  const auto cards = std::make_shared<std::vector<std::string>>();
  line.list("CARD", "", "", *cards);
  return [cards](const Invocation&) {
    catch_stop_signals();
    print_card_readings(*cards);
    return exit_status::done;
  };
}

}  // namespace

/// The child that runner/hardware_watch.hpp starts.
const Subcommand watch_cards_command{"watch-cards", declare_watch_cards};
const Subcommand health_command{"health", declare_health, "Say whether this machine is normal for its hardware",
                                "--burn 10m --html"};

}  // namespace hwlimits
