#include <cmath>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/plan_output.hpp"
#include "cli/result_output.hpp"
#include "cli/screen.hpp"
#include "machine/process.hpp"
#include "machine/programs.hpp"
#include "render/outputs.hpp"
#include "result/result_json.hpp"
#include "runner/allocation.hpp"
#include "runner/measure.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

struct RunArguments {
  RunRequest request;
  std::optional<Path> output;
  bool html = false;
  Format format = Format::text;
};

RunPlan plan_for(const RunRequest& request) {
  const auto benchmarks = benchmarks_to_run(request.what, request.options);
  if (!any_needs_device(benchmarks) && !request.options.devices.empty())
    throw BadInput("--device: no GPU benchmark is chosen; add the topic gpu");
  return plan_run(request, benchmarks);
}

int print_plan(const RunArguments& given) {
  const RunPlan plan = plan_for(given.request);
  if (stop_signal() != 0) return exit_status::done;
  const Options& options = given.request.options;
  given.format == Format::json ? Screen().print_json(plan_json(plan, options))
                               : Screen().print(plan_document(plan, options));
  return exit_status::done;
}

void warn_on_login_node(const RunPlan& plan, const RunRequest& request) {
  if (!is_outside_slurm_job()) return;
  std::vector<std::string> words{"srun",        "--nodes=1", "--ntasks=1",
                                 "--exclusive", "--mem=0",   own_executable().string()};
  words.insert(words.end(), request.tool.command.begin() + 1, request.tool.command.end());
  std::cerr << fmt::format(
      "This is no Slurm job. On a login node, the run loads {} of a shared machine for about {:.0f} s.\n"
      "To measure a compute node instead, press Ctrl-C and run:\n  {}\n",
      counted(plan.topology.busy_threads().size(), "CPU"), std::ceil(planned_seconds(plan.steps)),
      printable(shell_line(words)));
}

int run_benchmarks(const RunArguments& given) {
  OutputGuard guard;
  ResultOutput output(guard, given.output, given.html);
  const RunPlan plan = plan_for(given.request);
  warn_on_login_node(plan, given.request);
  const Result result = measure(plan, [&](const Result& so_far) { output.file.save(so_far); });
  if (result.benchmarks.empty()) return exit_status::done;

  const Screen screen({given.output});
  if (given.format == Format::json) {
    screen.print_copy(to_json(result));
  } else {
    screen.print_summary(result, health_of(result), vocabulary_of({}, {result}));
  }
  output.file.finish(result);
  output.deliver();
  const auto has_failed = [](const BenchmarkRun& run) { return run.status == Status::failed; };
  const bool any_failed = std::any_of(result.benchmarks.begin(), result.benchmarks.end(), has_failed);
  return any_failed ? exit_status::broken : exit_status::done;
}

Action declare_run(CommandLine& line) {
  const auto given = std::make_shared<RunArguments>();
  RunRequest& request = given->request;
  line.list("WHAT", "", "Topics (cpu, memory, disk, gpu, mpi) or benchmarks; all by default", request.what);
  line.value("-o,--output", "FILE", "The result file; by default a new one in this folder", given->output);
  line.value("--name", "NAME", "The result's name; by default the node's", request.name);
  declare_measuring(line, request);
  line.flag("--dry-run", "Print the plan and measure nothing", request.dry_run);
  line.flag("--html", "Also write the report beside the result", given->html);
  declare_formats(line, given->format, {{Format::json, "Print the plan or the result as JSON"}});
  return [given](const Invocation& invocation) {
    catch_stop_signals();
    given->request.tool = invocation.tool;
    return given->request.dry_run ? print_plan(*given) : run_benchmarks(*given);
  };
}

}  // namespace

const Subcommand run_command{"run", declare_run, "Measure this machine, print a summary and write a result",
                             "cpu memory --quick -o box.json"};

}  // namespace hwlimits
