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
  /// As they were typed.
  std::vector<std::string> metrics{};
  std::vector<std::string> prices{};
  std::string per{};
  std::optional<double> threshold{};
};

/// A folder is the runs of one machine, and a profile stands for what its program took. Names are made distinct.
std::vector<Machine> load_machines(const MachineChoice& choice);

/// With what the machines' results add to it.
Vocabulary extended(Vocabulary installed, const std::vector<Machine>& machines);

/// For runs that get no verdict. Machines without one of the `labels` become "machine 1" and so on.
void anonymize_runs(std::vector<Machine>& machines, const std::vector<std::string>& labels);

struct Judgement {
  std::vector<JudgedMachine> machines;
  /// It is empty unless it was asked for.
  Comparison comparison{};
  Basis basis{};
};

/// Judges, and then anonymises if that was chosen: machines without a label become "machine 1" and so on.
Judgement judge_machines(std::vector<Machine> machines, const MachineChoice& choice, const Vocabulary& vocabulary,
                         bool compares);

}  // namespace hwlimits
