#include <algorithm>
#include <array>
#include <ctime>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/progress.hpp"
#include "cli/summary.hpp"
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

/// Saves after each benchmark. A failure is kept for the end, so that the measuring goes on and the summary
/// appears.
class ResultFile {
 public:
  explicit ResultFile(const std::optional<std::string>& chosen) : path_(chosen) {}

  void save(const Result& result) {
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

  /// Throws if the last save failed.
  Path saved_path() const {
    if (!error_.empty() || !path_) throw Error("{}", error_);
    return *path_;
  }

 private:
  std::optional<Path> path_;
  std::string error_;
};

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
  std::vector<std::string> command{step.entry.binary, "--result"};
  append(command, options.flags());

  const auto cpus = ids_of(topology.cpus);
  const auto busy_before = user_and_stolen_seconds(cpus);
  const double started = now_seconds();
  const Outcome outcome =
      Child(command).finish(request.timeout.value_or(120 + 10 * step.plan().seconds), [&] { progress.tick(); });
  run.seconds = now_seconds() - started;
  take_outcome(outcome, run, result);
  if (run.status != Status::ok) return run;
  run.method = description.method;
  if (const auto busy = user_and_stolen_seconds(cpus); busy && busy_before) {
    run.other_load = std::clamp(
        (*busy - *busy_before - outcome.user_seconds) / run.seconds / static_cast<double>(cpus.size()), 0.0, 1.0);
  }
  return run;
}

void check_request(RunRequest& request, const Topology& topology) {
  std::error_code error;
  if (!std::filesystem::is_directory(request.options.directory, error)) {
    throw BadInput("--dir: {} is not a folder; name one on the disk to measure", request.options.directory);
  }
  if (request.name && trim(*request.name).empty()) throw BadInput("--name: the name is empty");
  auto& devices = request.options.devices;
  std::sort(devices.begin(), devices.end());
  devices.erase(std::unique(devices.begin(), devices.end()), devices.end());
  if (request.output && request.output->empty()) throw BadInput("-o: the file name is empty");
  if (request.dry_run) return;
  if (!topology.is_this_machine) {
    throw BadInput("HWLOC_XMLFILE or HWLOC_SYNTHETIC describes another machine; unset it, or add --dry-run");
  }
  const Path output = request.output.value_or("./hwlimits-result.json");
  require_writable(output);
  if (request.html && output.extension() == ".html")
    throw BadInput("-o names the result, not the report; end it in .json");
  if (request.html) require_writable(Path(output).replace_extension(".html"));
}

int measure(const RunRequest& request, const std::vector<Step>& steps, const Topology& topology, Result& result) {
  ResultFile file(request.output);
  Progress progress(steps);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    progress.begin(i);
    const BenchmarkRun run = run_step(steps[i], request, topology, progress, result);
    if (stop_signal() != 0 && run.status == Status::failed) break;
    progress.end(run);
    result.benchmarks.push_back(run);
    result.findings = findings_for(result);
    result.complete = i + 1 == steps.size();
    file.save(result);
    if (stop_signal() != 0) break;
  }
  progress.clear();
  if (result.benchmarks.empty()) return exit_status::done;

  std::cout << (request.json ? to_json(result) : summary_of(result, Style::of_standard_output())) << std::flush;
  const Path path = file.saved_path();
  std::cerr << "\nResult: " << printable(path.string()) << '\n';
  if (request.html && stop_signal() == 0) report_command(path, Path(path).replace_extension(".html"));
  const bool failed = std::any_of(result.benchmarks.begin(), result.benchmarks.end(),
                                  [](const auto& run) { return run.status == Status::failed; });
  return failed ? exit_status::broken : exit_status::done;
}

}  // namespace

int run_command(RunRequest request) {
  catch_stop_signals();
  const Topology topology = Topology::detect();
  check_request(request, topology);
  const auto entries = find_benchmarks(request.what, request.options);

  Result result;
  result.name = request.name.value_or(machine_name());
  result.started = utc_now();
  result.tool = request.tool;
  result.facts = host_facts(topology);
  const bool needs_devices = std::any_of(entries.begin(), entries.end(), [](const Entry& entry) {
    return entry.description.scope != Scope::whole_host;
  });
  if (!needs_devices && !request.options.devices.empty())
    throw BadInput("--device: no GPU benchmark is chosen; add the topic gpu");
  // This machine's cards say nothing of another's, and drivers that use hwloc themselves would misread it.
  if (!topology.is_this_machine) {
    result.set({"gpu.absent_reason", host, "GPUs are not planned for another machine's topology"});
  } else if (needs_devices) {
    append(result.facts, probe_devices(request.options.devices, false));
  }
  if (stop_signal() != 0) return exit_status::done;

  const auto steps = plan_steps(entries, request.options, result);
  if (!request.dry_run) return measure(request, steps, topology, result);
  std::cout << (request.json ? plan_as_json : plan_as_text)(steps, topology, request.options);
  return exit_status::done;
}

}  // namespace hwlimits
