// The commands of ../linux. They keep their names, so that asking for one gets a clear answer.
#include "cli/commands.hpp"

namespace hwlimits {

const Subcommand slurm_command{"slurm", nullptr};
const Subcommand slurm_stage_command{"slurm-stage", nullptr};
const Subcommand node_check_command{"node-check", nullptr};

}  // namespace hwlimits
