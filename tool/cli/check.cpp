#include <iostream>

#include "cli/commands.hpp"
#include "cli/screen.hpp"
#include "formats/profile_json.hpp"
#include "inputs/check_inputs.hpp"
#include "inputs/user_files.hpp"
#include "judge/spec/check.hpp"
#include "machine/process.hpp"
#include "machine/streams.hpp"
#include "outputs/result_file.hpp"
#include "privacy/anonymize.hpp"
#include "profile/profiler.hpp"
#include "render/outputs.hpp"
#include "result/result_json.hpp"
#include "runner/spec_run.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

struct CheckArguments {
  Path spec;
  /// With none, this machine is measured.
  std::vector<Path> results;
  RunRequest request;
  std::optional<double> within;
  std::optional<Path> output;
  std::optional<Path> junit;
  std::optional<Path> page;
  std::optional<Path> support;
  std::optional<std::string> program;
  std::vector<std::string> arguments;
  Format format = Format::text;
};

void refuse_bad_outputs(const CheckArguments& given, const CheckInputs& inputs, bool measures) {
  if (given.output && !measures)
    throw BadInput(
        "-o saves what is measured, and with result files or --markdown nothing is; redirect the output instead");
  if (given.program && (!measures || !given.support))
    throw BadInput(
        "--profile runs a program on this machine for the support file; add --support, and name no result");
  if (!given.program && !given.arguments.empty()) throw BadInput("--argument goes with --profile");
  for (const auto& [flag, is_given] : {std::pair{"--html", given.page.has_value()},
                                       {"--support", given.support.has_value()},
                                       {"--plain", given.format == Format::plain}}) {
    if (is_given && inputs.results.size() > 1)
      throw BadInput("{} is for one machine, and there are {}; name one result", flag, inputs.results.size());
  }
  for (const auto& [flag, file] :
       {std::pair{"--junit", given.junit}, {"--html", given.page}, {"--support", given.support}}) {
    if (file && inputs.results.empty() && !measures)
      throw BadInput("{} needs verdicts, and --markdown alone gives none; name a result too", flag);
  }
}

/// A support file says which cards its customer had judged.
std::vector<Place> devices_to_judge(const CheckArguments& given, const Result& result) {
  auto devices = places_named(given.request.options.devices);
  sort_and_dedupe(devices);
  return devices.empty() && result.check ? result.check->devices : devices;
}

Document document_for(Format format, const Spec& spec, const CheckedMachines& machines, const CheckInputs& inputs,
                      std::size_t width) {
  if (format == Format::plain)
    return customer_document(spec, machines.front().check, inputs.results.front(), width);
  if (inputs.has_folder) return shares_document(spec, machines);
  return format == Format::markdown ? requirements_document(spec, machines, inputs.results)
                                    : check_document(spec, machines, width);
}

void remark_on_inputs(const CheckInputs& inputs, const CheckedMachines& machines) {
  for (const auto& reason : inputs.left_out) std::cerr << "Left out: " << printable(reason) << '\n';
  for (const auto& file : inputs.damaged) std::cerr << "No verdict: " << printable(file.second) << '\n';
  if (!inputs.has_recorded_spec || machines.size() > 1) return;
  const std::string& then = inputs.results.front().check->verdict;
  if (then != name_of(machines.front().check.verdict()))
    std::cerr << "The verdict in the file is " << printable(then)
              << ". This hwlimits judges its figures otherwise.\n";
}

/// In full, since a customer who has double-clicked does not know the working folder.
void save_for_customer(const char* what, OutputFile& file, const std::string& content) {
  file.write(content);
  if (!is_stream(file.path())) std::cerr << what << ": " << printable(full_path(file.path()).string()) << '\n';
}

/// Empty where there is none. The verdict stands whatever becomes of the program.
std::string profile_for_support(const CheckArguments& given) try {
  profiling::ProfileRequest request{.command = {*given.program}, .measuring = given.request};
  append(request.command, given.arguments);
  std::cerr << "\nStarting " << printable(*given.program) << ". Use it as you usually do, and then close it.\n";
  const profiling::Profile profile = make_profile(request, [](const profiling::Profile&) {}).profile;
  return profile.runs.empty() ? "" : profile_as_json(for_support(profile));
} catch (const Error& error) {
  std::cerr << "The file for support has no profile: " << printable(error.what()) << '\n';
  return "";
}

/// A virus scanner may hold up each program's first start for seconds. Then a late verdict is better than none.
TimeLimit limit_for(double seconds, double started) {
  const double end = std::max(started + seconds, now_seconds() + 0.6 * seconds);
  return {.repeat_until = end - 1, .stop_at = end};
}

int check_machines(const CheckArguments& given) {
  const double started = now_seconds();
  CheckInputs inputs = load_check_inputs(given.spec, given.results);
  auto& results = inputs.results;
  const auto benchmarks = unplanned_benchmarks();
  const Spec spec = parse_spec(inputs.spec_text, inputs.spec_source, vocabulary_of(benchmarks, results));
  const bool measures = results.empty() && given.format != Format::markdown;
  refuse_bad_outputs(given, inputs, measures);
  if (!results.empty()) refuse_unknown_devices(given.request.options.devices, results);
  OutputGuard guard(inputs.read_files);
  ResultFile file(guard.named("-o", given.output, FileKind::result));
  auto junit = guard.named("--junit", given.junit, FileKind::other);
  auto page = guard.named("--html", given.page, FileKind::page);
  auto support = guard.named("--support", given.support, FileKind::support_file);
  if (measures) {
    catch_stop_signals();
    RunRequest request = given.request;
    if (given.within) request.limit = limit_for(*given.within, started);
    results.push_back(measure_for(spec, request, benchmarks));
    if (given.output) file.finish(results.front());
    if (stop_signal() != 0) return exit_status::done;
  }

  CheckedMachines machines;
  for (const auto& result : results)
    machines.push_back(checked_machine(spec, result, devices_to_judge(given, result)));
  for (const auto& [path, reason] : inputs.damaged)
    machines.push_back(unread_machine(spec, path.filename().string(), reason));
  remark_on_inputs(inputs, machines);
  const Screen screen({given.output, given.junit, given.page, given.support});
  if (given.format == Format::json) {
    screen.print_json(check_json(spec, machines));
  } else {
    const Document document = document_for(given.format, spec, machines, inputs, screen.style().width);
    given.format == Format::markdown ? screen.print(as_markdown(document)) : screen.print(document);
  }
  if (junit) junit->write(as_junit(spec.name, check_suites(machines)));
  if (page)
    save_for_customer("The verdict as a page", *page,
                      as_html(customer_document(spec, machines.front().check, results.front(), {})));
  if (support) {
    Result sent = support_file(spec, results.front(), devices_to_judge(given, results.front()));
    if (given.program) {
      // The customer may close the window while the program runs.
      if (!is_stream(support->path())) support->write(to_json(sent));
      std::cout.flush();
      sent.check->profile = profile_for_support(given);
    }
    save_for_customer("The file for support, without names", *support, to_json(sent));
  }
  if (given.output) std::cerr << "Result: " << printable(file.saved_path().string()) << '\n';
  return exit_status_of(verdict_of(machines));
}

Action declare_check(CommandLine& line) {
  const auto given = std::make_shared<CheckArguments>();
  line.value("SPEC", "", "A spec file; or a support file, or a folder of them, which hold theirs", given->spec)
      .required();
  line.list("RESULT", "", "Results, or folders of them; with none, this machine is measured", given->results);
  line.value("-o,--output", "FILE", "Save what was measured as a result", given->output);
  line.value("--name", "NAME", "The result's name; by default the node's", given->request.name);
  declare_measuring(line, given->request);
  line.quantity("--within", "TIME", "End the measuring after this long, such as 30s", unit::seconds, 1,
                given->within);
  line.value("--html", "FILE", "Also write the verdict as one page for a customer", given->page);
  line.value("--support", "FILE", "Also write an anonymised file with the spec, the result and the verdict",
             given->support);
  line.value("--profile", "PROGRAM", "Then run this program, and put its profile in the support file",
             given->program);
  line.repeated("--argument", "TEXT", "An argument for that program, as in --argument=--demo", given->arguments);
  line.value("--junit", "FILE", "Also write the verdicts as JUnit XML", given->junit);
  declare_formats(line, given->format,
                  {{Format::json, "Print JSON"},
                   {Format::plain, "Print the verdict in a customer's words"},
                   {Format::markdown, "Print the spec as a table of system requirements"}});
  return [given](const Invocation& invocation) {
    given->request.tool = invocation.tool;
    return check_machines(*given);
  };
}

}  // namespace

const Subcommand check_command{"check", declare_check, "Judge this machine, or results, against a spec",
                               "acme.toml --html verdict.html --support for-support.json"};

}  // namespace hwlimits
