// Which step gets another pass.
#pragma once

#include <vector>

#include "protocol/description.hpp"

namespace hwlimits {

/// How far one step has come.
struct StepState {
  Plan plan;
  bool is_long_load = false;
  unsigned passes = 0;
  /// Of all its passes, and of the last.
  double seconds = 0;
  double last_seconds = 0;
  /// It was skipped or has failed.
  bool has_ended = false;
  /// Another pass would tell little.
  bool is_settled = false;
};

/// `all` holds every step of the run, `step` too.
bool is_due(const StepState& step, const std::vector<StepState>& all);

}  // namespace hwlimits
