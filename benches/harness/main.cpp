// The main function of every benchmark binary: each experiment becomes a Google Benchmark case.
#include <benchmark/benchmark.h>

#include <iostream>
#include <sstream>

#include "analysis/ceilings.hpp"
#include "device/discovery.hpp"
#include "harness/benchmark.hpp"
#include "machine/inventory.hpp"
#include "machine/limits.hpp"
#include "machine/process.hpp"
#include "result/result_json.hpp"
#include "support/exit_status.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

Subject subject_of(Scope scope) {
  if (scope == Scope::each_device) return Subject::each_gpu;
  return scope == Scope::all_devices ? Subject::all_gpus : Subject::machine;
}

std::vector<MetricSpec> metrics_of(const Benchmark& definition) {
  std::vector<MetricSpec> metrics;
  for (const auto& experiment : definition.experiments) {
    for (MetricSpec metric : experiment.metrics) {
      metric.experiment = experiment.name;
      metric.subject = subject_of(definition.scope);
      metrics.push_back(std::move(metric));
    }
  }
  return metrics;
}

Plan plan_of(const Benchmark& definition, const Lab& lab) {
  try {
    Plan plan = definition.plan(lab);
    if (definition.topic == sustain_topic) return plan;
    if (plan.repeat_seconds > 0) plan.passes = lab.by_effort(1U, 24U, 30U);
    plan.seconds *= plan.repeat_seconds > 0 ? lab.by_effort(1.0, 1.0, 3.0) : lab.by_effort(0.35, 1.0, 4.0);
    plan.repeat_seconds *= lab.by_effort(1.0, 1.0, 2.0);
    return plan;
  } catch (const Skip& skip) {
    return {.skip = skip.what()};
  }
}

/// SkipWithMessage arrived in Google Benchmark 1.8.
template <class State>
void mark_skipped(State& state, const std::string& reason) {
  if constexpr (requires { state.SkipWithMessage(reason); }) {
    state.SkipWithMessage(reason);
  } else {
    state.SkipWithError(("skipped: " + reason).c_str());
  }
}

class Session {
 public:
  Session(const Benchmark& definition, Lab& lab) : definition_(definition), lab_(lab) {}

  void run_case(benchmark::State& state, const Experiment& experiment) {
    std::string skip;
    const double started = now_seconds();
    try {
      prepare();
      if (!experiment.metrics.empty()) lab_.better = experiment.metrics.front().better;
      experiment.run(lab_);
    } catch (const Skip& reason) {
      skip = reason.what();
    } catch (const std::exception& error) {
      const bool is_wrong = dynamic_cast<const WrongOutput*>(&error) != nullptr;
      if (failure_.empty() || (is_wrong && !has_wrong_output_)) failure_ = error.what();
      has_wrong_output_ = has_wrong_output_ || is_wrong;
      lab_.take_records();
      state.SkipWithError(error.what());
      return;
    }
    const double seconds = now_seconds() - started;
    lab_.place = place_;
    if (!skip.empty()) {
      for (const auto& metric : experiment.metrics) lab_.unmeasured(metric.id, skip);
    }
    const Result records = lab_.take_records();
    result_.absorb(records);
    if (!skip.empty() && records.metrics.empty()) {
      if (skip_.empty()) skip_ = skip;
      mark_skipped(state, skip);
      return;
    }
    measured_ = true;
    while (state.KeepRunning()) state.SetIterationTime(seconds);
    publish(state, records);
  }

  bool failed() const { return !failure_.empty(); }

  /// A failed benchmark keeps none of its figures: what spoilt one may have spoilt the others.
  Result result() const {
    Result result = failed() ? Result{} : result_;
    Status status = measured_ ? Status::ok : Status::skipped;
    if (failed()) status = Status::failed;
    if (status == Status::skipped && lab_.first_pass()) result.unmeasured.clear();
    append(result.facts, lab_.notes_to_keep());
    result.name = machine_name();
    result.complete = true;
    // Without a thread's own clock no loss can be seen, which is not to say that there was none.
    const auto lost_share = thread_cpu_seconds() ? lab_.watch().lost_share() : std::nullopt;
    result.benchmarks.push_back({.id = definition_.id,
                                 .on = place_,
                                 .status = status,
                                 .reason = failed() ? failure_ : skip_,
                                 .other_load = lost_share,
                                 .wrong_output = has_wrong_output_});
    return result;
  }

 private:
  void prepare() {
    if (!lab_.topology.is_this_machine) throw Skip("hwloc is describing another machine");
    if (const Plan plan = plan_of(definition_, lab_); !plan.skip.empty()) throw Skip("{}", plan.skip);
    if (definition_.scope == Scope::each_device && place_ == host) {
      place_ = Place(lab_.options.devices.empty() ? default_devices().front() : lab_.options.devices.back());
    }
    lab_.place = place_;
  }

  void publish(benchmark::State& state, const Result& records) const {
    const auto name = [&](const auto& record) {
      return record.on == place_ ? std::string(record.id) : fmt::format("{}@{}", record.id, record.on);
    };
    for (const auto& metric : records.metrics) {
      state.counters[name(metric)] = metric.figure.value;
      if (metric.figure.statistic == ceiling_statistic)
        state.counters[name(metric) + ":typical"] = metric.figure.typical.value_or(metric.figure.value);
      if (metric.conditions.contains("short_working_set")) state.counters[name(metric) + ":short_working_set"] = 1;
    }
    for (const auto& curve : records.curves) {
      for (const auto& point : curve.points)
        state.counters[fmt::format("{}/{}", name(curve), point.x)] = point.figure.value;
    }
    state.SetLabel(place_.text());
  }

  const Benchmark& definition_;
  Lab& lab_;
  Place place_ = host;
  Result result_;
  std::string failure_;
  std::string skip_;
  bool measured_ = false;
  bool has_wrong_output_ = false;
};

/// What a binary is asked to do, beside how to measure.
struct Task {
  bool describes = false;
  bool omits_plan = false;
  bool prints_result = false;
  bool prints_headlines = false;
  std::optional<std::string> helper_role;
};

CommandLine command_line_for(Options& options, Task& task) {
  CommandLine line("hwlimits-NAME", "It also takes these:");
  options.declare_binarys_flags(line);
  line.flag("--describe", "Print the topic, the metrics and the plan as JSON", task.describes);
  line.flag("--no-plan", "With --describe: do not look at this machine, which is quicker", task.omits_plan);
  line.flag("--result", "Print a result file in place of Google Benchmark's output", task.prints_result);
  line.flag("--headlines", "Print only the headline figures, for people", task.prints_headlines);
  line.value("--helper", "ROLE", "For a process that the benchmark itself starts", task.helper_role);
  return line;
}

void print_help() {
  benchmark::PrintDefaultHelp();
  Options options;
  Task task;
  std::cout << command_line_for(options, task).help() << std::flush;
}

void print_headlines(const Benchmark& definition, const Result& result) {
  const auto specs = metrics_of(definition);
  for (const auto& metric : result.metrics) {
    const auto spec = std::ranges::find(specs, metric.id, &MetricSpec::id);
    if (spec == specs.end() || spec->headline == Headline::no || metric.on.is_pair()) continue;
    std::cout << fmt::format("  {:<26}{}\n", said_of(metric.on, spec->label),
                             format_quantity(metric.figure.value, display_unit(metric)));
  }
  const BenchmarkRun& run = result.benchmarks.front();
  if (run.status != Status::ok) std::cout << fmt::format("  {} {}: {}\n", run.id, name_of(run.status), run.reason);
}

int run_cases(const Benchmark& definition, Lab& lab, const Task& task, std::vector<std::string> words) {
  const bool as_result = task.prints_result || task.prints_headlines;
  std::vector<char*> arguments;
  arguments.reserve(words.size());
  for (auto& word : words) arguments.push_back(word.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data(), print_help);
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return exit_status::bad_input;
  if (!as_result) require_devices(lab.options.devices);

  Session session(definition, lab);
  for (const auto& experiment : definition.experiments) {
    if (!lab.full_pass() && experiment.metrics.empty()) continue;
    benchmark::RegisterBenchmark(experiment.name.c_str(),
                                 [&](benchmark::State& state) { session.run_case(state, experiment); })
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::AddCustomContext("hwlimits_benchmark", definition.id);
  benchmark::AddCustomContext("hwlimits_method_version", std::to_string(definition.method_version));
  if (!as_result && definition.scope == Scope::each_device && !lab.options.devices.empty()) {
    // So that a figure from a CPU's OpenCL cannot later pass for a GPU's.
    for (const auto& fact : device_facts({lab.options.devices.back()})) {
      if (fact.id == "gpu.name" || fact.id == "gpu.kind")
        benchmark::AddCustomContext(fact.id == "gpu.name" ? "hwlimits_device" : "hwlimits_device_kind",
                                    fact.value.text());
    }
  }
  if (as_result) {
    std::ostringstream unwanted;
    benchmark::ConsoleReporter reporter;
    reporter.SetOutputStream(&unwanted);
    reporter.SetErrorStream(&unwanted);
    benchmark::RunSpecifiedBenchmarks(&reporter);
    if (task.prints_result) std::cout << to_json(session.result()) << std::flush;
    if (task.prints_headlines) print_headlines(definition, session.result());
  } else {
    benchmark::RunSpecifiedBenchmarks();
  }
  benchmark::Shutdown();
  return session.failed() ? exit_status::broken : exit_status::done;
}

int run(const std::vector<std::string>& words) {
  Options options;
  Task task;
  const auto other_words = command_line_for(options, task).take_known(words);
  const Benchmark definition = define_benchmark();
  const auto describe = [&](const Plan& plan) {
    std::cout << to_json(Description{definition.id, definition.topic, definition.scope, definition.method_version,
                                     definition.summary, definition.method, metrics_of(definition), plan})
              << '\n';
    return exit_status::done;
  };
  if (task.describes && task.omits_plan) return describe({});
  Lab lab(options, Topology::detect(), definition.id, metrics_of(definition));
  if (task.describes) return describe(plan_of(definition, lab));
  if (task.helper_role && definition.helper) {
    if (!lab.options.devices.empty()) lab.place = Place(lab.options.devices.front());
    definition.helper(lab, *task.helper_role);
    return 0;
  }
  if (definition.follow && definition.follow(lab)) return 0;
  return run_cases(definition, lab, task, other_words);
}

}  // namespace
}  // namespace hwlimits

int main(int argc, char** argv) {
  hwlimits::guard_output();
  hwlimits::ask_for_full_speed();
  try {
    return hwlimits::run(hwlimits::program_arguments(argc, argv));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return dynamic_cast<const hwlimits::BadInput*>(&error) != nullptr ? hwlimits::exit_status::bad_input
                                                                      : hwlimits::exit_status::broken;
  }
}
