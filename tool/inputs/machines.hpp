// From the files on a command line to the machines that are compared or drawn.
#pragma once

#include "judge/compare/compare.hpp"
#include "machine/files.hpp"

namespace hwlimits {

struct MachineChoice {
  std::vector<Path> inputs;
  std::vector<std::string> labels{};
  /// Whether results of one name are runs of one machine.
  bool pool = false;
  bool anonymize = false;
};

/// A folder is the runs of one machine. Names are made distinct.
std::vector<Machine> load_machines(const MachineChoice& choice);

/// With what the machines' results add to it.
Vocabulary extended(Vocabulary installed, const std::vector<Machine>& machines);

/// Machines without a label become "machine 1" and so on.
void anonymize(std::vector<Machine>& machines, const std::vector<std::string>& labels);

}  // namespace hwlimits
