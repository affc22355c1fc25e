#include "cli/progress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <iostream>

#include "machine/clock.hpp"
#include "machine/process.hpp"
#include "result/text.hpp"

namespace hwlimits {

Progress::Progress(const std::vector<Step>& steps)
    : steps_(steps), live_(is_terminal(fileno(stderr))), run_started_(now_seconds()) {}

void Progress::begin(std::size_t step) {
  step_ = step;
  step_started_ = now_seconds();
  tick();
}

void Progress::tick() const {
  if (!live_) return;
  // The plan, corrected by this machine's pace so far; the extra seconds steady the first estimates.
  const double pace =
      (step_started_ - run_started_ + 5) / (planned_seconds(steps_) - planned_seconds(steps_, step_) + 5);
  const double in_step = std::max(0.0, pace * steps_[step_].plan().seconds - (now_seconds() - step_started_));
  const double left = std::max(1.0, in_step + pace * planned_seconds(steps_, step_ + 1));
  const std::string line = fmt::format("[{}/{}] {}, about {:.0f} s left", step_ + 1, steps_.size(),
                                       printable(steps_[step_].title()), left);
  std::cerr << "\r" + line.substr(0, terminal_width(fileno(stderr), 80) - 1) + "\x1b[K";
}

void Progress::end(const BenchmarkRun& run) const {
  if (live_) return;
  const std::string outcome = run.status == Status::ok ? fmt::format("{:.1f} s", run.seconds) : name_of(run.status);
  std::cerr << fmt::format("[{}/{}] {}: {}\n", step_ + 1, steps_.size(), printable(steps_[step_].title()), outcome);
}

void Progress::clear() const {
  if (live_) std::cerr << "\r\x1b[K";
}

}  // namespace hwlimits
