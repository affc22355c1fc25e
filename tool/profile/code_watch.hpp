// The samples of one run.
#pragma once

#include <memory>

#include "judge/profile/profile.hpp"

namespace hwlimits::profiling {

class CodeWatch {
 public:
  /// For a process that is about to start its program.
  CodeWatch(int process, const CacheSizes& caches);
  CodeWatch(const CodeWatch&) = delete;
  CodeWatch& operator=(const CodeWatch&) = delete;
  ~CodeWatch();

  /// The most seconds to wait between two calls of read().
  double patience() const;
  void read();
  /// Its clocks then run for a part of the time, and read() is for when patience() has run out.
  bool is_pulsed() const;
  /// Gives the interval what was read since the last call.
  void add_to(Interval& interval);
  /// Gives the run its spots, or the reason why it has none.
  void conclude(Recording& run);

 private:
  struct State;
  std::unique_ptr<State> state_;
  std::string fault_;
};

}  // namespace hwlimits::profiling
