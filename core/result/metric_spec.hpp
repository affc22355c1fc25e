#pragma once

#include "result/result.hpp"
#include "support/units.hpp"

namespace hwlimits {

struct MetricSpec {
  std::string id;
  std::string unit;
  Better better;
  std::string label;
  /// The case that measures it; the harness fills this in.
  std::string experiment{};
};

}  // namespace hwlimits
