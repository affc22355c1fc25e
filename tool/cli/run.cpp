#include <iostream>

#include "cli/runner.hpp"
#include "cli/summary.hpp"
#include "machine/process.hpp"
#include "result/result_json.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// For a result that the user has not named: here, or from a read-only folder the temporary one.
Path default_folder() {
  try {
    require_writable("./hwlimits-result.json");
    return {};
  } catch (const BadInput&) {
    std::error_code error;
    Path temporary = std::filesystem::temp_directory_path(error);
    if (error) throw;
    require_writable(temporary / "hwlimits-result.json");
    std::cerr << "This folder cannot be written, so the result goes to " << printable(temporary.string()) << '\n';
    return temporary;
  }
}

ResultFile checked_output(const RunRequest& request) {
  if (request.dry_run) return ResultFile({});
  if (!request.output) return ResultFile({}, default_folder());
  Path output = *request.output;
  require_writable(output);
  if (request.html && output.extension() == ".html")
    throw BadInput("-o names the result, not the report; end it in .json");
  if (request.html) require_writable(output.replace_extension(".html"));
  return ResultFile(request.output);
}

int measure(const Runner& runner, const std::vector<Step>& steps, ResultFile& file, Result& result) {
  const RunRequest& request = runner.request;
  runner.measure(steps, result, [&] { file.save(result); });
  if (result.benchmarks.empty()) return exit_status::done;

  std::cout << (request.json ? to_json(result) : summary_of(result, Style::of_standard_output())) << std::flush;
  const Path path = file.saved_path();
  std::cerr << "\nResult: " << printable(path.string()) << '\n';
  if (request.html && stop_signal() == 0)
    report_command({.machines = {{path}}, .output = Path(path).replace_extension(".html")});
  const auto failed = [](const BenchmarkRun& run) { return run.status == Status::failed; };
  return std::any_of(result.benchmarks.begin(), result.benchmarks.end(), failed) ? exit_status::broken
                                                                                 : exit_status::done;
}

}  // namespace

int run_command(const RunRequest& request) {
  catch_stop_signals();
  const Runner runner(request);
  ResultFile file = checked_output(request);
  const auto entries = benchmarks_to_run(request.what, request.options);
  if (!any_needs_device(entries) && !request.options.devices.empty())
    throw BadInput("--device: no GPU benchmark is chosen; add the topic gpu");
  Result result = runner.take_inventory(any_needs_device(entries));
  if (stop_signal() != 0) return exit_status::done;

  const auto steps = runner.plan(entries, result);
  if (!request.dry_run) return measure(runner, steps, file, result);
  std::cout << (request.json ? plan_as_json : plan_as_text)(steps, runner.topology, request.options);
  return exit_status::done;
}

}  // namespace hwlimits
