#include "cli/runner.hpp"

#include <array>
#include <ctime>
#include <iostream>

#include "cli/launcher.hpp"
#include "cli/measurement.hpp"
#include "cli/progress.hpp"
#include "judge/findings/findings.hpp"
#include "judge/passes.hpp"
#include "machine/clock.hpp"
#include "machine/inventory.hpp"
#include "machine/presence.hpp"
#include "machine/process.hpp"
#include "result/result_json.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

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

/// A costly benchmark's passes beyond the fewest, and all spare ones, are taken only while the repeated benchmarks
/// together keep to their planned time.
bool has_time_for(const Measurement& next, const std::vector<Measurement>& all) {
  const auto done = static_cast<std::size_t>(next.run().passes);
  if (done < min_passes || (next.is_cheap() && done < next.step.plan().passes)) return true;
  double left = 0;
  for (const auto& measurement : all) {
    if (measurement.step.plan().passes > 1)
      left += measurement.step.plan().total_seconds() - measurement.run().seconds;
  }
  return next.next_seconds() < left;
}

/// The long loads wait for all other passes, which their heat would spoil.
bool is_due(const Measurement& next, const std::vector<Measurement>& all) {
  const auto is_long = [](const Measurement& one) { return one.step.entry.description.topic == sustain_topic; };
  const auto goes_on = [&](const Measurement& one) { return one.wants_pass() && has_time_for(one, all); };
  const auto comes_first = [&](const Measurement& one) { return !is_long(one) && goes_on(one); };
  return goes_on(next) && (!is_long(next) || std::none_of(all.begin(), all.end(), comes_first));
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
  Result earlier = result;
  std::vector<Measurement> measurements;
  measurements.reserve(steps.size());
  for (const auto& step : steps) measurements.emplace_back(step, topology, request.timeout);
  Progress progress(steps);
  SharedState shared;
  const Presence presence;
  result.complete = steps.empty();
  for (unsigned pass = 1; !result.complete && stop_signal() == 0; ++pass) {
    double repeating = 0;
    for (std::size_t i = 0; i < steps.size() && stop_signal() == 0; ++i) {
      if (!is_due(measurements[i], measurements)) continue;
      if (earlier.fact("run.concurrent") == nullptr && presence.has_company()) {
        earlier.set({"run.concurrent", host, "yes"});
        progress.clear();
        std::cerr << "Warning: another hwlimits is measuring this machine, and the two runs disturb each other\n";
      }
      progress.begin(i, measurements[i].run().passes + 1);
      const double seconds = seconds_for([&] { measurements[i].run_pass(shared, [&] { progress.tick(); }); });
      repeating += measurements[i].run().passes > 1 ? seconds : 0;
      if (!measurements[i].begun()) break;
      result = earlier;
      for (const auto& measurement : measurements) measurement.add_to(result);
      result.findings = findings_for(result);
      result.complete = std::none_of(measurements.begin(), measurements.end(),
                                     [&](const auto& one) { return is_due(one, measurements); });
      if (after_each) after_each();
      progress.end(measurements[i].run());
    }
    progress.end_pass(pass, repeating);
  }
  progress.clear();
}

void ResultFile::save(const Result& result) {
  try {
    if (path_) {
      replace_file(*path_, to_json(result));
    } else {
      path_ = create_new_file(folder_ / default_stem(result), ".json", to_json(result));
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

}  // namespace hwlimits
