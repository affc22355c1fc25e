// One figure or fact of a result, for a script or a build.
#pragma once

#include "result/result.hpp"

namespace hwlimits {

struct Lookup {
  /// A number is in base units, and a list has commas.
  std::optional<std::string> text{};
  /// A sentence without its subject, such as "has no l3.size".
  std::string why_absent{};
};

/// `wanted` is NAME or NAME@PLACE. Without a place it is the host's, or else the first GPU's.
Lookup look_up(const Result& result, const std::string& wanted);

}  // namespace hwlimits
