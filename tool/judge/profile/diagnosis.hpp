// Which limit a run meets, in words.
#pragma once

#include "judge/profile/gauge.hpp"

namespace hwlimits::profiling {

/// Shorter runs have too few ticks of the kernel's clocks.
inline constexpr double shortest_run_seconds = 0.05;

inline constexpr std::size_t most_functions_on_a_page = 12;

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
  /// The hottest first.
  std::vector<HotFunction> functions{};
};

Diagnosis diagnose(const Result& machine, const Recording& run);

// The words.

/// `stretch` is all of the run that has this bound.
Answer answer_for(const Recording& run, const Gauge& gauge, std::optional<Resource> bound, const Interval& stretch);
std::string busy_cpus_text(const Interval& stretch, const Recording& run);
std::string short_function_name(const std::string& name);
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
