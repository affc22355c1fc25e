// Why a program stops gaining from more threads.
#pragma once

#include "judge/profile/diagnosis.hpp"

namespace hwlimits::profiling {

/// Speed-ups are over the first count.
struct ScalingPoint {
  int threads = 0;
  double seconds = 0;
  double speedup = 1;
  double busy_cpus = 0;
  /// What the machine itself gains at this count, in RAM's triad and in filling fresh memory.
  std::optional<double> ram_speedup{};
  std::optional<double> fault_speedup{};
  /// The least and the most speed-up among the repeats, where there were any.
  std::optional<std::pair<double, double>> range{};
};

struct Scaling {
  /// Of the whole runs that ended with status 0.
  std::vector<ScalingPoint> points;
  /// "none" where it scales. Else "serial", "cores", "crowded", or one of a run's bounds.
  std::string cause = "unknown";
  Answer answer{};
  /// For "serial": the share of one thread's time that Amdahl's law would need for this speed-up.
  std::optional<double> serial_share{};
  std::vector<std::string> notes{};
};

/// Nothing for a profile without --threads.
std::optional<Scaling> explain_scaling(const Profile& profile);

}  // namespace hwlimits::profiling
