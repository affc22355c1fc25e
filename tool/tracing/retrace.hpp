// Counts what a thread executed between two close samples, by emulating it from the first until it reaches the
// state of the second. That gives the rate of loops which sweep a small array many times between samples. A wrong
// emulation does not arrive, and so gives no count.
#pragma once

#include "tracing/emulator.hpp"

namespace hwlimits::tracing {

class Retrace {
 public:
  /// Closer samples are mostly the interrupt's own time, and farther ones take long to retrace.
  static constexpr double shortest_gap = 120e-6;
  static bool suits(double gap_seconds) { return gap_seconds >= shortest_gap && gap_seconds <= 500e-6; }

  /// It makes a start at once, to copy the pages that the loops read while the program still has them.
  Retrace(const std::shared_ptr<const AddressSpace>& space, const ThreadSample& from, ThreadSample to);

  using Executions = std::unordered_map<Site*, double>;
  /// Nothing unless it arrived, and could have done so at no other time.
  /// Once a loop has shown that its states do not repeat, an exact arrival is enough.
  std::optional<Executions> finish(bool is_loop_proven);
  double seconds() const { return seconds_; }
  /// All that were emulated.
  double instructions() const { return instructions_; }

 private:
  struct Arrivals {
    int count = 0;
    /// Absent where stale values may have changed it much.
    std::optional<Executions> until_the_first{};
  };

  void run_until(double instructions, int exact_arrivals);

  /// Moves the counts from the sites into `executions_`.
  void collect();
  bool is_sound();

  Emulator emulator_;
  std::vector<Site*> counting_;
  ThreadSample goal_;
  double seconds_;
  double instructions_ = 0;
  Executions executions_;
  Arrivals exact_;
  Arrivals near_;
};

}  // namespace hwlimits::tracing
