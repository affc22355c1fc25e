#pragma once

#include <cstddef>

namespace hwlimits {

/// How many standard errors span a 95% interval for a mean, either way, with these degrees of freedom.
double student_t_95(std::size_t degrees);
/// The standard deviations beyond which that share of a normal distribution lies, on one side.
double sigmas_for_tail(double share);

}  // namespace hwlimits
