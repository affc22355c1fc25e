#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/version.hpp"
#include "machine/process.hpp"
#include "result/error.hpp"
#include "result/text.hpp"

namespace hwlimits {
namespace {

void add_run_options(CLI::App& run, RunRequest& request) {
  Options& options = request.options;
  const auto add_text = [&](const char* flag, const char* type, const char* help,
                            const std::function<void(const std::string&)>& take) {
    run.add_option_function<std::string>(flag, take, help)->type_name(type);
  };
  run.add_option("WHAT", request.what, "Topics (cpu, memory, disk, gpu) or benchmarks; all by default")
      ->type_name("");
  add_text("-o,--output", "FILE", "The result file; by default a new one in this folder",
           [&](const auto& text) { request.output = text; });
  auto* quick = run.add_flag_callback(
      "--quick", [&] { options.effort = Effort::quick; }, "Fewer and shorter samples");
  run.add_flag_callback(
         "--full", [&] { options.effort = Effort::full; }, "More samples and finer sweeps")
      ->excludes(quick);
  add_text("--name", "NAME", "The result's name; by default the node's",
           [&](const auto& text) { request.name = text; });
  add_text("--dir", "DIR", "A folder on the disk to measure; by default this one",
           [&](const auto& text) { options.directory = text; });
  run.add_option("--device", options.devices, "A device such as cuda:0; repeat it for several")
      ->type_name("ID")
      ->allow_extra_args(false);
  add_text("--max-memory", "SIZE", "The most host memory to use, such as 2GiB",
           [&](const auto& text) { options.max_memory = parse_max_memory(text); });
  add_text("--gpu-memory-peak", "RATE", "The card's rated bandwidth, where its driver has it wrong",
           [&](const auto& text) { options.gpu_memory_peak = parse_memory_peak(text); });
  add_text("--timeout", "TIME", "Stop any one benchmark after this long, such as 90s",
           [&](const auto& text) { request.timeout = parse_flag("--timeout", text, unit::seconds, 1e-3); });
  run.add_flag("--dry-run", request.dry_run, "Print the plan and measure nothing");
  run.add_flag("--html", request.html, "Also write the report beside the result");
  run.add_flag("--json", request.json, "Print the plan or the result as JSON");
}

int dispatch(int argc, char** argv) {
  CLI::App app("Finds a machine's real limits.", "hwlimits");
  app.set_version_flag("--version", fmt::format("hwlimits {} ({})", version, commit));
  app.require_subcommand(0, 1);
  Format format = Format::text;
  const auto add_command = [&](const char* name, const char* help, const char* example) {
    return app.add_subcommand(name, help)->footer(fmt::format("Example: hwlimits {}", example));
  };
  const auto add_json = [&](CLI::App* command) {
    return command->add_flag_callback(
        "--json", [&] { format = Format::json; }, "Print JSON");
  };

  RunRequest request;
  request.tool = {version, commit, {argv, argv + argc}};
  request.tool.command.front() = "hwlimits";
  auto* run = add_command("run", "Measure this machine, print a summary and write a result",
                          "run cpu memory --quick -o box.json");
  add_run_options(*run, request);
  auto* list = add_command("list", "List the benchmarks and their metrics", "list --json");
  add_json(list);
  auto* info = add_command("info", "Show this machine's inventory without measuring", "info");
  add_json(info);

  std::string file;
  std::string output;
  auto* show = add_command("show", "Print a result's summary again", "show box.json --csv");
  show->add_option("RESULT", file, "A file that `hwlimits run` wrote")->required()->type_name("");
  show->add_flag_callback(
          "--csv", [&] { format = Format::csv; }, "Print every metric as CSV")
      ->excludes(add_json(show));
  auto* report = add_command("report", "Draw a result as one offline page", "report box.json -o box.html");
  report->add_option("RESULT", file, "A file that `hwlimits run` wrote")->required()->type_name("");
  report->add_option("-o,--output", output, "The page to write")->required()->type_name("FILE.html");

  bool list_all = false;
  auto* probe = app.add_subcommand("probe-devices")->group("");
  probe->add_option("--device", request.options.devices);
  probe->add_flag("--all", list_all);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& wish) {
    return app.exit(wish);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    if (chosen.empty() && argc > 1 && argv[1][0] != '-') {
      throw BadInput(
          R"(unknown command "{}"{})", argv[1],
          suggestion(argv[1], {"run", "list", "info", "show", "report"}).append(" (see hwlimits --help)"));
    }
    throw BadInput("{} (see hwlimits {}--help)", error.what(),
                   chosen.empty() ? "" : chosen.front()->get_name() + " ");
  }
  if (run->parsed()) return run_command(request);
  if (list->parsed()) return list_command(format);
  if (info->parsed()) return info_command(format);
  if (show->parsed()) return show_command(file, format);
  if (report->parsed()) return report_command(file, output);
  if (probe->parsed()) return probe_command(request.options.devices, list_all);
  std::cerr << app.help();
  return exit_status::bad_input;
}

}  // namespace
}  // namespace hwlimits

int main(int argc, char** argv) {
  namespace status = hwlimits::exit_status;
  int outcome = status::broken;
  try {
    outcome = hwlimits::dispatch(argc, argv);
    // A reader that has seen enough, such as head, is no fault; a full disk is.
    if (!std::cout.flush() && errno != EPIPE)
      throw hwlimits::Error("cannot write the output: {}", hwlimits::error_text(errno));
  } catch (const std::exception& error) {
    if (hwlimits::stop_signal() == 0) std::cerr << "hwlimits: " << hwlimits::printable(error.what()) << '\n';
    outcome = dynamic_cast<const hwlimits::BadInput*>(&error) != nullptr ? status::bad_input : status::broken;
  }
  return hwlimits::stop_signal() != 0 ? status::signal_base + hwlimits::stop_signal() : outcome;
}
