// How MPI benchmarks get their ranks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "machine/topology.hpp"

namespace hwlimits {

using Command = std::vector<std::string>;

struct Launcher {
  /// The words that go before a benchmark's binary.
  Command command;
  /// Whether the ranks' CPU time is counted as this process's children's, and can be told from other load.
  bool ranks_are_children = true;
};

/// `chosen` is the user's --launcher. Without one, a Slurm allocation
/// of several nodes gets a rank on each, and anywhere else two ranks run here. Throws Skip where none can start.
Launcher launcher_for(const std::optional<std::string>& chosen, const Topology& topology);

/// A task on each of these nodes of the current allocation, with all of the node's share.
Command srun_on(const std::vector<std::string>& nodes);
/// A rank on each. In `chosen`, {nodes} becomes their names with commas, and {count} their number.
Command launcher_on(const std::vector<std::string>& nodes, const std::optional<std::string>& chosen);

/// Throws BadInput unless it names a program that exists.
void check_launcher(const std::string& chosen);

/// Empty outside a Slurm allocation.
std::vector<std::string> allocated_nodes();

}  // namespace hwlimits
