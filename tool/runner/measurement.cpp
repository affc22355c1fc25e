#include "runner/measurement.hpp"

#include "analysis/statistics.hpp"
#include "judge/pooling.hpp"
#include "machine/scratch.hpp"
#include "runner/inventory.hpp"
#include "runner/script_output.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

/// More lines than a launcher's banner or a warning at the start has.
constexpr std::size_t many_complaints = 100;

/// Throws unless the child reported a status of its own.
Result part_in(const Outcome& outcome, const Step& step) {
  const std::string_view heading = R"("hwlimits-result")";
  if (outcome.output.find(heading) != outcome.output.rfind(heading)) {
    throw Error(
        "the launcher started separate jobs of one rank each, so it does not match the MPI library that this "
        "was built with. Put that library's mpirun first on PATH, or name it with --launcher");
  }
  if (outcome.succeeded() && outcome.output.find(heading) == std::string::npos) {
    if (auto part = samples_in(outcome.output, step.entry.description, step.on)) return std::move(*part);
  }
  try {
    Result part = result_in(outcome.output, step.entry.description.id);
    if (part.benchmarks.at(0).status == Status::failed || outcome.succeeded()) return part;
  } catch (const std::exception& error) {
    if (outcome.succeeded()) throw Error("{}", error.what());
  }
  throw Error("{}", outcome.describe());
}

}  // namespace

Measurement::Measurement(const Step& step, std::optional<double> timeout, std::optional<TimeLimit> limit)
    : step(step),
      timeout_(timeout),
      limit_(limit),
      run_{.id = step.entry.description.id,
           .on = step.on,
           .method_version = step.entry.description.method_version,
           .passes = 0} {}

StepState Measurement::state() const {
  StepState state = step.state();
  state.passes = static_cast<unsigned>(run_.passes);
  state.seconds = run_.seconds - brief_seconds_;
  state.brief_seconds = brief_seconds_;
  state.is_sharp = state.passes >= min_passes && blunt_experiments(false).empty();
  state.wants_brief_pass = begun() && !blunt_experiments(true).empty();
  state.has_ended = run_.status != Status::ok;
  if (limit_) state.seconds_left = limit_->repeat_until - now_seconds();
  return state;
}

std::vector<std::string> Measurement::blunt_experiments(bool only_of_core) const {
  std::vector<std::string> names;
  for (const auto& spec : step.entry.description.metrics) {
    if (only_of_core && spec.scatter != Scatter::core) continue;
    if (!step.experiments.empty() && !contains(step.experiments, spec.experiment)) continue;
    // A matrix has too many cells for all to be sharp, and its headline stands for them.
    const auto is_blunt = [&](const Metric& metric) {
      return metric.id == spec.id && !metric.on.is_pair() && !is_sharp(metric, spec);
    };
    // What one pass could not resolve, a calmer one may.
    const bool is_worth_a_try =
        !only_of_core && run_.passes < static_cast<int>(min_samples) &&
        std::ranges::find(pooled_.unmeasured, spec.id, &Unmeasured::id) != pooled_.unmeasured.end();
    if (is_worth_a_try || std::ranges::any_of(pooled_.metrics, is_blunt)) names.push_back(spec.experiment);
  }
  sort_and_dedupe(names);
  return names;
}

Command Measurement::command_for(SharedState& shared, std::optional<int> turns) const {
  Options options = step.options;
  options.turns = turns;
  options.budget = std::min(2 * step.plan().seconds + 1, std::max(0.1, within(limit_, 1e6) / 2));
  options.pass = step.plan().passes > 1 ? run_.passes + 1 : 0;
  // To the binary, a brief pass is any that is not full.
  if (is_brief_) options.pass = 2;
  for (const auto& [key, note] : shared.notes) options.notes.push_back(fmt::format("{}={}", key, note));
  if (step.plan().scratch > 0) {
    try {
      if (!shared.scratch) shared.scratch = open_nameless(options.directory);
      options.scratch = shared.scratch.get();
    } catch (const Skip&) {
      // The benchmark meets the same refusal, and reports it.
      options.scratch.reset();
    }
  }
  Command command = step.launcher.command;
  append(command, Command{step.entry.binary.string(), "--result"});
  append(command, options.flags());
  const auto blunt = is_full_pass(options.pass) ? std::vector<std::string>() : blunt_experiments(is_brief_);
  if (const auto& experiments = blunt.empty() ? step.experiments : blunt; !experiments.empty())
    command.push_back(fmt::format("--benchmark_filter=^({})/", join(experiments, "|")));
  return command;
}

void Measurement::take(Result part, SharedState& shared) {
  const BenchmarkRun& reported = part.benchmarks.at(0);
  // What a later pass has to skip, it lists as unmeasured; the earlier figures stand.
  if (!begun() || reported.status == Status::failed) {
    run_.status = reported.status;
    run_.reason = reported.reason;
    run_.wrong_output = reported.wrong_output;
  }
  std::erase_if(part.facts, [&](const Fact& fact) {
    if (fact.id.is_member_of(note_family)) shared.notes[fact.id.member_name(note_family)] = fact.value.text();
    return fact.id.is_member_of(note_family);
  });
  passes_.push_back(std::move(part));
  pooled_ = pool_passes(passes_, step.entry.description.metrics);
}

void Measurement::record_obstacle() {
  run_.status = step.entry.fault.empty() ? Status::skipped : Status::failed;
  run_.reason = step.obstacle();
  run_.passes = 1;
}

void Measurement::record_lack_of_time() {
  if (begun()) return;
  run_.status = Status::skipped;
  run_.reason = "the time ran out; check again, or allow more with --within";
  run_.passes = 1;
}

std::unique_ptr<Child> Measurement::start_pass(SharedState& shared, std::optional<int> turns) const {
  const Command command = command_for(shared, turns);
  const Stop stop = step.launcher.command.empty() ? Stop::at_once : Stop::gently;
  const auto lent = step.plan().scratch > 0 ? std::optional(shared.scratch.get()) : turns;
  return std::make_unique<Child>(command, "", stop, lent);
}

double Measurement::deadline() const { return within(limit_, timeout_.value_or(120 + 10 * step.plan().seconds)); }

void Measurement::end_pass(const PassOutcome& outcome, SharedState& shared) {
  const bool was_brief = std::exchange(is_brief_, false);
  last_ended_ = now_seconds();
  if (outcome.child.timed_out && is_out_of_time()) return record_lack_of_time();
  std::optional<double> load;
  try {
    Result part = part_in(outcome.child, step);
    // A library that falls back to a slower way says so only there, and may do it for every message.
    if (const auto lines = split(outcome.child.errors, '\n');
        step.entry.description.scope == Scope::ranks && lines.size() >= many_complaints)
      part.set({"mpi.library_errors", host, printable(shortened(lines.back(), 200))});
    take(std::move(part), shared);
    load = passes_.back().benchmarks.at(0).other_load;
  } catch (const Error& error) {
    if (stop_signal() != 0) return;
    run_.status = Status::failed;
    run_.reason = error.what();
  }
  run_.passes += was_brief ? 0 : 1;
  brief_seconds_ += was_brief ? outcome.seconds : 0;
  run_.seconds += outcome.seconds;
  const auto average_in = [&](std::optional<double>& mean, double share) {
    mean = std::lerp(mean.value_or(0), std::clamp(share, 0.0, 1.0), outcome.seconds / run_.seconds);
  };
  // The kernel's count misses one busy CPU among a hundred, and the benchmark's own misses the CPUs that it leaves
  // idle.
  if (outcome.other_load && step.launcher.ranks_are_children)
    load = std::max(load.value_or(0), *outcome.other_load);
  if (load) average_in(run_.other_load, *load);
  if (outcome.throttled_seconds > 0 || run_.throttled)
    average_in(run_.throttled, outcome.throttled_seconds / outcome.seconds);
}

void Measurement::add_to(Result& result) const {
  if (!begun()) return;
  for (const auto& [id, value] : step.plan().facts) result.set({id, host, value});
  BenchmarkRun& run = result.benchmarks.emplace_back(run_);
  for (const auto& metric : pooled_.metrics) {
    if (result.metric(metric.id, metric.on) == nullptr) continue;
    run.status = Status::failed;
    run.reason = "another benchmark already gave " + metric.id;
  }
  // What spoilt one pass may have spoilt the others.
  if (run.status != Status::failed) result.absorb(pooled_);
  for (const auto& spec : step.entry.description.metrics) {
    const auto is_it = [&](const auto& record) { return record.id == spec.id; };
    const bool is_measured = std::any_of(result.metrics.begin(), result.metrics.end(), is_it);
    if (is_measured && std::none_of(result.descriptions.begin(), result.descriptions.end(), is_it))
      result.descriptions.push_back(spec);
  }
  if (run.status == Status::ok) {
    run.method = step.entry.description.method;
  } else {
    run.other_load = run.throttled = {};
  }
}

}  // namespace hwlimits
