// What the job script runs on the job's first node.
#pragma once

#include "cluster/job.hpp"
#include "judge/fleet/fleet_verdict.hpp"

namespace hwlimits {

/// Each keeps what the folder already holds, and measures the rest.
void measure_nodes(const SlurmRequest& request);
void measure_all_links(const SlurmRequest& request);
void measure_gpu_collectives(const SlurmRequest& request);
void measure_suspects(const SlurmRequest& request);

/// The pairs of `nodes` that the fleet lacks, in at most `rounds` rounds of disjoint pairs. So that a repair shows,
/// those behind one of the verdict's faults are among them.
std::vector<NodePair> pairs_to_measure(Fleet& fleet, const FleetVerdict& verdict,
                                       const std::vector<std::string>& nodes, std::size_t rounds);

}  // namespace hwlimits
