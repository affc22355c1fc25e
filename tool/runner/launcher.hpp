// How MPI benchmarks get their ranks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "machine/topology.hpp"
#include "runner/allocation.hpp"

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

/// Whether a step asks Slurm for its nodes' GPUs.
enum class StepGpus { none, all };

/// So many tasks on each of these nodes of the current allocation, with all of the node's share.
Command srun_on(const std::vector<std::string>& nodes, StepGpus gpus, std::size_t per_node = 1);
/// The same for ranks. In `chosen`, {nodes} becomes the nodes' names with commas, {count} their number, and
/// {per_node} the ranks on each.
Command launcher_on(const std::vector<std::string>& nodes, const std::optional<std::string>& chosen, StepGpus gpus,
                    std::size_t per_node = 1);

/// The words that start a command without the variables whose whole names match a regular expression.
Command without_variables(const char* pattern);

/// Returns the user's --launcher, after naming its program to all children. A bundle's MPI benchmarks choose their
/// library by that.
std::string announced_launcher(const std::string& chosen);

/// Throws BadInput unless it names a program that exists.
void check_launcher(const std::string& chosen);

/// Which of the plugins that `srun --mpi=list` has `listed` starts an MPI library with this version text. Empty for
/// the site's default.
std::string mpi_plugin_for(const std::string& library, const std::string& listed);

}  // namespace hwlimits
