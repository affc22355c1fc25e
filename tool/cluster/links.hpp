#pragma once

#include "cluster/job.hpp"

namespace hwlimits {

/// Measures the pairs in their order until the budget is spent, and saves as it goes. Throws Skip where it cannot
/// start.
void measure_links(const SlurmRequest& request, const std::vector<NodePair>& pairs);

}  // namespace hwlimits
