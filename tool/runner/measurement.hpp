// One step of a run, from its first pass to its last.
#pragma once

#include <functional>

#include "machine/files.hpp"
#include "runner/plan.hpp"
#include "runner/schedule.hpp"

namespace hwlimits {

/// What the passes of all benchmarks share, and what dies with the run.
struct SharedState {
  std::map<std::string, std::string> notes;
  /// Writing a scratch file through takes longer than a pass does, so it is done once.
  Descriptor scratch;
};

class Measurement {
 public:
  Measurement(const Step& step, const Topology& topology, std::optional<double> timeout);

  /// Runs the binary once more. A pass that a stop signal cut short leaves no trace.
  void run_pass(SharedState& shared, const std::function<void()>& tick);
  StepState state() const;
  /// Does nothing before the first pass has ended.
  void add_to(Result& result) const;

  const BenchmarkRun& run() const { return run_; }
  bool begun() const { return run_.passes > 0; }

  const Step& step;

 private:
  Command command_for(SharedState& shared) const;
  void take(Result part, SharedState& shared);

  const Topology& topology_;
  std::optional<double> timeout_;
  BenchmarkRun run_;
  std::vector<Result> passes_;
  Result pooled_;
  double last_seconds_ = 0;
};

}  // namespace hwlimits
