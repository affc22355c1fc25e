// What a benchmark without the harness prints: a line with a metric's name and a number for each sample.
#pragma once

#include "protocol/description.hpp"

namespace hwlimits {

/// Nothing where no line starts with one of its metrics. Throws Error for such a line without a number.
std::optional<Result> samples_in(const std::string& output, const Description& benchmark, const Place& on);

}  // namespace hwlimits
