#pragma once

#include <string>
#include <vector>

namespace hwlimits {

/// Reads the command line, runs its subcommand and returns the exit status.
int dispatch(std::vector<std::string> words);

}  // namespace hwlimits
