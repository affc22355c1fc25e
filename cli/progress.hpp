#pragma once

#include <vector>

#include "cli/plan.hpp"

namespace hwlimits {

/// On standard error: one line that updates on a terminal, and a line for each benchmark in a log.
class Progress {
 public:
  explicit Progress(const std::vector<Step>& steps);

  void begin(std::size_t step);
  void tick() const;
  void end(const BenchmarkRun& run) const;
  void clear() const;

 private:
  const std::vector<Step>& steps_;
  bool live_;
  double run_started_;
  double step_started_ = 0;
  std::size_t step_ = 0;
};

}  // namespace hwlimits
