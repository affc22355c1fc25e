// The check of one node between jobs, within a time limit.
#pragma once

#include "judge/rules/rules.hpp"
#include "judge/verdict.hpp"
#include "machine/files.hpp"
#include "runner/request.hpp"

namespace hwlimits {

struct BriefCheckRequest {
  RunRequest run;
  /// A result, or a fleet's folder that holds this node's.
  std::optional<Path> baseline;
  std::optional<Path> spec;
  bool facts_only = false;
  double seconds = 10;
};

struct BriefVerdict {
  Verdict verdict;
  /// One line.
  std::string reason;
};

/// Returns in time even when a driver or a file system hangs. The work may then still be under way in another
/// thread, so the caller must end the process without unwinding.
BriefVerdict check_briefly(const BriefCheckRequest& request);

}  // namespace hwlimits
