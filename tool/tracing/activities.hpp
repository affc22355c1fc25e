// What a sampled instruction was doing.
#pragma once

#include "tracing/tracer.hpp"

namespace hwlimits::tracing {

class Activities {
 public:
  /// With a scatter or an atomic comes the log of its addresses.
  using Finding = std::pair<profiling::Activity, const OperandLog*>;

  explicit Activities(Traces& traces);
  Finding at(Site* site);

 private:
  profiling::Activity call_at(Site* call) const;
  /// What holds for all of a loop's instructions.
  Finding activity_of(const LoopLog& loop);

  Traces& traces_;
  /// Two thirds of the time go to reading it, so the program waits for a moment to come.
  bool polls_the_clock_ = false;
  std::map<const LoopLog*, Finding> loop_activities_;
};

}  // namespace hwlimits::tracing
