// From measured machines, or a program's profile, to the text of a spec.
#pragma once

#include "judge/profile/profile.hpp"
#include "judge/spec/check.hpp"

namespace hwlimits {

struct DraftRequest {
  std::string name;
  std::vector<Result> good;
  std::vector<Result> bad;
  /// Names, or how they start; empty for the headline figures.
  std::vector<std::string> metrics;
  double margin = 0.1;
  GpuRule gpus = GpuRule::any;
};

struct Draft {
  std::string toml;
  /// What was left out and why, and what tells each bad machine from the good ones.
  std::vector<std::string> remarks;
};

/// Every good machine passes the spec. Throws BadInput where they have no figure in common.
Draft draft_spec(const DraftRequest& request, const Vocabulary& vocabulary);
/// The least machine on which the program takes at most `slowdown` times as long. Throws BadInput.
Draft draft_spec(const std::string& name, const profiling::Profile& profile, double slowdown,
                 const Vocabulary& vocabulary);

}  // namespace hwlimits
