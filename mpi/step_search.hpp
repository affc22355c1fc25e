// Narrows each step of the ping-pong curves and runs the experiments that tell its causes apart. It only writes
// down what it saw, as curves "mpi.step.N"; judge/rules/mpi_step_rules.cpp names the cause.
#pragma once

#include "mpi/ranks.hpp"

namespace hwlimits {

/// `reused` and `allocating` are the curves of those two exchanges.
void search_for_steps(Lab& lab, Ranks& ranks, const std::vector<Point>& reused,
                      const std::vector<Point>& allocating);

}  // namespace hwlimits
