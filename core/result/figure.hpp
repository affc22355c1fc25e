#pragma once

#include <optional>
#include <string>
#include <vector>

namespace hwlimits {

/// A value and what is known of its uncertainty.
struct Figure {
  double value = 0;
  std::optional<double> low{};
  std::optional<double> high{};
  std::string statistic = "median";
  std::vector<double> samples{};
  /// Most samples were disturbed despite retakes. A metric keeps this among its conditions.
  bool disturbed = false;

  /// Half the interval's width as a share of the value; 0 without an interval.
  double spread() const;
  bool operator==(const Figure&) const = default;
};

Figure exactly(double value);
Figure bracketed(double low, double value, double high);

}  // namespace hwlimits
