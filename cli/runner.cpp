#include "cli/runner.hpp"

#include <array>
#include <ctime>

#include "cli/launcher.hpp"
#include "cli/progress.hpp"
#include "judge/findings.hpp"
#include "machine/clock.hpp"
#include "machine/inventory.hpp"
#include "machine/limits.hpp"
#include "machine/process.hpp"
#include "result/error.hpp"
#include "result/result_json.hpp"
#include "result/text.hpp"

namespace hwlimits {
namespace {

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", std::gmtime(&now));
  return text.data();
}

std::string default_stem(const Result& result) {
  std::string name = result.name.substr(0, 64);
  std::replace_if(
      name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; },
      '_');
  std::string time = result.started;
  std::erase_if(time, [](char letter) { return letter == '-' || letter == ':'; });
  return fmt::format("hwlimits-{}-{}", name, time);
}

void take_outcome(const Outcome& outcome, BenchmarkRun& run, Result& result) {
  try {
    const Result part = result_in(outcome.output, run.id);
    const BenchmarkRun& reported = part.benchmarks.at(0);
    if (reported.status != Status::failed && !outcome.succeeded()) throw Error("{}", outcome.describe());
    for (const auto& metric : part.metrics) {
      if (result.metric(metric.id, metric.on) != nullptr)
        throw Error("another benchmark already gave {}", metric.id);
    }
    run.status = reported.status;
    run.reason = reported.reason;
    result.absorb(part);
  } catch (const std::exception& error) {
    run.status = Status::failed;
    run.reason = outcome.succeeded() ? error.what() : outcome.describe();
  }
}

BenchmarkRun run_step(const Step& step, const RunRequest& request, const Topology& topology,
                      const Progress& progress, Result& result) {
  const Description& description = step.entry.description;
  BenchmarkRun run{.id = description.id, .on = step.on, .method_version = description.method_version};
  for (const auto& [id, value] : step.plan().facts) result.set({id, host, value});
  if (!step.entry.fault.empty() || !step.plan().skip.empty()) {
    run.status = step.entry.fault.empty() ? Status::skipped : Status::failed;
    run.reason = step.entry.fault.empty() ? step.plan().skip : step.entry.fault;
    return run;
  }
  Options options = step.options;
  options.budget = 2 * step.plan().seconds + 1;
  Command command = step.launcher.command;
  append(command, Command{step.entry.binary, "--result"});
  append(command, options.flags());
  if (!step.experiments.empty())
    command.push_back(fmt::format("--benchmark_filter=^({})/", join(step.experiments, "|")));

  const auto cpus = ids_of(topology.cpus);
  const auto busy_before = user_and_stolen_seconds(cpus);
  const double started = now_seconds();
  const Outcome outcome =
      Child(command, {}, step.launcher.command.empty() ? Stop::at_once : Stop::gently)
          .finish(request.timeout.value_or(120 + 10 * step.plan().seconds), [&] { progress.tick(); });
  run.seconds = now_seconds() - started;
  take_outcome(outcome, run, result);
  if (run.status != Status::ok) return run;
  run.method = description.method;
  if (const auto busy = user_and_stolen_seconds(cpus); busy && busy_before && step.launcher.ranks_are_children) {
    run.other_load = std::clamp(
        (*busy - *busy_before - outcome.user_seconds) / run.seconds / static_cast<double>(cpus.size()), 0.0, 1.0);
  }
  return run;
}

RunRequest checked(RunRequest request, const Topology& topology) {
  std::error_code error;
  if (!std::filesystem::is_directory(request.options.directory, error)) {
    throw BadInput("--dir: {} is not a folder; name one on the disk to measure", request.options.directory);
  }
  if (request.name && trim(*request.name).empty()) throw BadInput("--name: the name is empty");
  sort_and_dedupe(request.options.devices);
  if (request.launcher) check_launcher(*request.launcher);
  if (request.output && request.output->empty()) throw BadInput("-o: the file name is empty");
  if (!request.dry_run && !topology.is_this_machine) {
    throw BadInput("HWLOC_XMLFILE or HWLOC_SYNTHETIC describes another machine; unset it, or add --dry-run");
  }
  return request;
}

}  // namespace

Result new_result(const std::string& name, const Tool& tool) {
  Result result;
  result.name = name;
  result.started = utc_now();
  result.tool = tool;
  return result;
}

Runner::Runner(RunRequest request) : topology(Topology::detect()), request(checked(std::move(request), topology)) {}

Result Runner::take_inventory(bool with_devices) const {
  Result result = new_result(request.name.value_or(machine_name()), request.tool);
  result.facts = host_facts(topology);
  result.set({"run.effort", host,
              request.options.effort == Effort::quick  ? "quick"
              : request.options.effort == Effort::full ? "full"
                                                       : "default"});
  // This machine's cards say nothing of another's, and drivers that use hwloc themselves would misread it.
  if (!topology.is_this_machine) {
    result.set({"gpu.absent_reason", host, "GPUs are not planned for another machine's topology"});
  } else if (with_devices) {
    append(result.facts, probe_devices(request.options.devices, false));
  }
  return result;
}

std::vector<Step> Runner::plan(const std::vector<Entry>& entries, const Result& inventory) const {
  auto steps = plan_steps(entries, request.options, inventory);
  for (auto& step : steps) {
    if (step.entry.description.scope != Scope::ranks) continue;
    try {
      step.launcher = launcher_for(request.launcher, topology);
    } catch (const Skip& skip) {
      step.entry.description.plan = {.skip = skip.what()};
    }
  }
  return steps;
}

void Runner::measure(const std::vector<Step>& steps, Result& result,
                     const std::function<void()>& after_each) const {
  Progress progress(steps);
  result.complete = steps.empty();
  for (std::size_t i = 0; i < steps.size() && stop_signal() == 0; ++i) {
    progress.begin(i);
    const BenchmarkRun run = run_step(steps[i], request, topology, progress, result);
    if (stop_signal() != 0 && run.status == Status::failed) break;
    progress.end(run);
    result.benchmarks.push_back(run);
    result.findings = findings_for(result);
    result.complete = i + 1 == steps.size();
    if (after_each) after_each();
  }
  progress.clear();
}

void ResultFile::save(const Result& result) {
  try {
    if (path_) {
      replace_file(*path_, to_json(result));
    } else {
      path_ = create_new_file(default_stem(result), ".json", to_json(result));
    }
    error_.clear();
  } catch (const Error& error) {
    error_ = error.what();
  }
}

Path ResultFile::saved_path() const {
  if (!error_.empty() || !path_) throw Error("{}", error_);
  return *path_;
}

bool any_failed(const Result& result) {
  return std::any_of(result.benchmarks.begin(), result.benchmarks.end(),
                     [](const auto& run) { return run.status == Status::failed; });
}

}  // namespace hwlimits
