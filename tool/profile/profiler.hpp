// All that `hwlimits profile` does before it prints.
#pragma once

#include <functional>

#include "judge/profile/profile.hpp"
#include "runner/request.hpp"

namespace hwlimits::profiling {

struct ProfileRequest {
  std::vector<std::string> command;
  /// In rising order; none for one run as it is.
  std::vector<int> thread_counts{};
  /// With none, the limits are measured as `measuring` says.
  std::optional<Result> machine{};
  RunRequest measuring;
  bool keeps_arguments = false;
  /// The runs at each count of threads, after one that warms up. With 1 there is no warm-up.
  std::optional<int> repeats{};
  /// The totals that the user knows.
  std::optional<double> flops{};
  std::optional<double> bytes{};
};

struct Profiled {
  Profile profile;
  /// These two are of the run that came last.
  int exit_status = 0;
  bool died_of_interrupt = false;
};

/// A run that fails or is stopped is the last. It has no runs where a stop signal came before the first. `save`
/// gets the runs before more limits are measured, which may take a while.
Profiled make_profile(const ProfileRequest& request, const std::function<void(const Profile&)>& save);

}  // namespace hwlimits::profiling
