#pragma once

#include <optional>
#include <string>
#include <vector>

#include "result/metric_spec.hpp"

namespace hwlimits {

/// What the measuring threads saw of their machine beside a figure's quanta. A metric keeps it among its
/// conditions.
struct Surroundings {
  /// Beside the best quanta; 0 where it was not read.
  double clock = 0;
  /// The share of the threads that were off their CPUs even in the best quanta.
  double lost_time = 0;
  /// The share of the cores' instructions a cycle that their second hardware threads took throughout.
  double lost_slots = 0;
  /// Whether there was a moment at which the system ran nothing else.
  bool was_alone = false;

  bool is_disturbed() const { return lost_time > 0 || lost_slots > 0; }
  bool operator==(const Surroundings&) const = default;
};

/// A value and what is known of its uncertainty.
struct Figure {
  double value = 0;
  std::optional<double> low{};
  std::optional<double> high{};
  std::string statistic = "median";
  std::vector<double> samples{};
  /// What the run got on the whole. Only a value that comes from the run's calmest moments has one.
  std::optional<double> typical{};
  Surroundings seen{};

  /// Whether it sums up repeated timings, and is no tail, bracket or count.
  bool is_central() const { return statistic == "median" || statistic == "ceiling"; }
  /// The ends of the interval by their meaning. Without an interval, each is the value.
  double at_best(Better better) const { return (better == Better::lower ? low : high).value_or(value); }
  double at_worst(Better better) const { return (better == Better::lower ? high : low).value_or(value); }
  /// Half the interval's width as a share of the value; 0 without an interval.
  double spread() const;
  bool operator==(const Figure&) const = default;
};

Figure exactly(double value);
Figure bracketed(double low, double value, double high);

}  // namespace hwlimits
