#pragma once

#include <optional>
#include <string>
#include <vector>

namespace hwlimits {

/// What other work took from a figure's typical sample, as shares.
struct Disturbance {
  /// In which its threads were off their CPUs.
  double lost_time = 0;
  /// Of the cores' instructions a cycle, to their second hardware threads.
  double lost_slots = 0;
  bool operator==(const Disturbance&) const = default;
};

/// A value and what is known of its uncertainty.
struct Figure {
  double value = 0;
  std::optional<double> low{};
  std::optional<double> high{};
  std::string statistic = "median";
  std::vector<double> samples{};
  /// Where most samples were disturbed despite retakes. A metric keeps this among its conditions.
  std::optional<Disturbance> disturbed{};

  /// Half the interval's width as a share of the value; 0 without an interval.
  double spread() const;
  bool operator==(const Figure&) const = default;
};

Figure exactly(double value);
Figure bracketed(double low, double value, double high);

}  // namespace hwlimits
