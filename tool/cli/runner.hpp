// Runs benchmarks as child processes and gathers what they measure. `run`, `check` and a Slurm job all use it.
#pragma once

#include <functional>

#include "cli/commands.hpp"
#include "cli/plan.hpp"

namespace hwlimits {

/// Named and dated, with nothing in it yet.
Result new_result(const std::string& name, const Tool& tool);

class Runner {
 public:
  /// Throws BadInput for a request that cannot be met.
  explicit Runner(RunRequest request);

  /// A new result with this machine's facts, and its GPUs' if asked.
  Result take_inventory(bool with_devices) const;
  /// `inventory` says which devices there are.
  std::vector<Step> plan(const std::vector<Entry>& entries, const Result& inventory) const;
  /// Goes over the steps in passes, so that each figure's samples span the run, and calls `after_each` whenever one
  /// has added to the result. A stop signal ends it early, with `complete` false.
  void measure(const std::vector<Step>& steps, Result& result, const std::function<void()>& after_each = {}) const;

  const Topology topology;
  const RunRequest request;
};

/// Saves after each benchmark. A failure is kept for the end, so that the measuring goes on and the summary
/// appears.
class ResultFile {
 public:
  /// Without a path it takes a new name in `folder`, which by default is the current one.
  explicit ResultFile(const std::optional<std::string>& chosen, Path folder = {})
      : path_(chosen), folder_(std::move(folder)) {}

  void save(const Result& result);
  /// Throws if the last save failed.
  Path saved_path() const;

 private:
  std::optional<Path> path_;
  Path folder_;
  std::string error_;
};

}  // namespace hwlimits
