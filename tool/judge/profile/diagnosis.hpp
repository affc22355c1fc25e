// Which limit a run meets, in words.
#pragma once

#include "judge/profile/gauge.hpp"

namespace hwlimits::profiling {

/// Shorter runs have too few ticks of the kernel's clocks.
inline constexpr double shortest_run_seconds = 0.05;

struct Answer {
  std::string finding;
  /// Or, where the cause is unknown, what would tell it.
  std::string remedy;
};

struct Diagnosis {
  /// The one that holds for the most time.
  std::optional<Resource> bound{};
  double bound_share = 0;
  Answer answer{};
  /// Over the whole run.
  Uses uses{};
  /// With a better PCIe link, the run's least time as a share of what it took.
  std::optional<double> time_with_better_link{};
  std::vector<std::string> notes{};

  const char* bound_name() const { return bound ? name_of(*bound) : "unknown"; }
};

Diagnosis diagnose(const Result& machine, const Recording& run);

/// Such as "2.1 million".
std::string large_count_text(double count);

// What a faster slot would gain.

struct BetterLink {
  /// The run's least time with it, as a share of what it took.
  double time = 1;
  std::string sentence;
};

/// For the card whose bus is fullest. Nothing where no bus has both a true count and a measured limit.
std::optional<BetterLink> better_link(const Result& machine, const Recording& run, const Gauge& gauge);

// What a reader must know to trust a run's figures, and what else stands out in them.

std::vector<std::string> notes_on(const Recording& run, const Gauge& gauge);

}  // namespace hwlimits::profiling
