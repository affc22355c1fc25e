// What a program's time depends on, and so what it would be on another machine. docs/profile.md has the model.
#pragma once

#include "judge/profile/gauge.hpp"

namespace hwlimits::profiling {

/// A part of a run's time.
struct Demand {
  /// Absent for CPU time whose bound is not known.
  std::optional<Resource> resource;
  double seconds = 0;
  /// It goes as one of these, or as a mix of them. None for a wait, which no hardware shortens.
  std::vector<std::string> metrics{};
  /// The CPUs that worked meanwhile, and those that spun too. 0 for a device's time.
  double working_cpus = 0;
  double busy_cpus = 0;
  /// What its hottest loop works on.
  double data_bytes = 0;
  /// How much of a bandwidth it uses.
  double share = 1;
};

/// What the program moves through a resource, whether or not that holds it back.
struct Flow {
  std::string metric;
  double bytes = 0;
};

struct Demands {
  double seconds = 0;
  /// The longest first. They add up to the run's time.
  std::vector<Demand> parts;
  std::vector<Flow> flows;

  /// A shorter part gets no line in a spec, and no row in a comparison.
  bool matters(const Demand& part) const { return part.seconds >= 0.05 * seconds; }
};

/// Of a run on this machine.
Demands demands_of(const Result& machine, const Recording& run);

/// A host's metric, or that of the card with the best figure. Null where there is none.
const Metric* figure_for(const Result& machine, const std::string& id);

struct Bracket {
  double low = 0;
  double high = 0;
};

struct Forecast {
  std::string machine;
  /// For each part. It is absent where the machine or the profile lacks the figures.
  std::vector<std::optional<Bracket>> parts{};
  /// The whole run's time, which has no upper end where a part that matters is absent, or RAM is too small.
  Bracket seconds{};
};

/// A program on several machines.
struct Forecasts {
  std::string program;
  Demands demands;
  std::vector<Forecast> machines{};
  /// For each machine after the first, which of its differences matters to the program.
  std::vector<std::string> findings{};
  std::vector<std::string> notes{};
};

/// Throws BadInput for a run that is too short.
Forecasts forecasts_for(const Profile& profile, const std::vector<Result>& machines);

/// One line of the least machine.
struct Need {
  std::string id;
  double level = 0;
  bool is_upper_limit = false;
  std::string reason{};
};

/// Together they keep the program within `slowdown` times its time. Throws BadInput where a figure is missing.
std::vector<Need> needs_of(const Profile& profile, double slowdown);

}  // namespace hwlimits::profiling
