#pragma once

#include "judge/vocabulary.hpp"

namespace hwlimits {

struct MeasuredRoof {
  Roof roof;
  const Metric* metric;
};

/// A place's roofs of one kind, the lowest first. Each is the highest of the metrics that share its name.
std::vector<MeasuredRoof> roofs_of(const Result& result, const std::string& place, RoofKind kind,
                                   const Vocabulary& vocabulary);

}  // namespace hwlimits
