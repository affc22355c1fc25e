// What the job script runs on the job's first node. Each stage has a file of its own.
#pragma once

#include "cluster/running_job.hpp"

namespace hwlimits {

/// Each keeps what the folder already holds, and measures the rest.
void measure_nodes(RunningJob& job);
void measure_all_links(RunningJob& job);
void measure_gpu_collectives(RunningJob& job);
void measure_load(RunningJob& job);
void measure_shared_disk(RunningJob& job);
void measure_suspects(RunningJob& job);

/// Measures each node's own figures of one of the two last stages' benchmarks again.
void repeat_for_each_node(RunningJob& job, const std::string& benchmark);

/// The pairs of `nodes` that the fleet lacks, in at most `rounds` rounds of disjoint pairs. So that a repair shows,
/// those behind one of the verdict's faults are among them.
std::vector<NodePair> pairs_to_measure(Fleet& fleet, const FleetVerdict& verdict,
                                       const std::vector<std::string>& nodes, std::size_t rounds);

}  // namespace hwlimits
