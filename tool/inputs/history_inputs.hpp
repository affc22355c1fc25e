// From the files and folders of `report --history` to runs in the order of their dates.
#pragma once

#include "inputs/machines.hpp"

namespace hwlimits {

/// Runs of one name are one machine's. A folder with several nodes is one run of the cluster, and any other holds
/// runs. Throws BadInput for a run without a date, and where no machine has two.
std::vector<Machine> load_histories(const MachineChoice& choice, const Vocabulary& installed);

}  // namespace hwlimits
