// The MPI benchmarks' metrics stand here and not beside their kernels, because a build without MPI has no such
// binaries, and must still read the specs and results that name them.
#pragma once

#include "result/metric_spec.hpp"

namespace hwlimits::mpi_metric {

extern const MetricSpec bandwidth;
extern const MetricSpec duplex;
extern const MetricSpec message_rate;
extern const MetricSpec allreduce_latency;
extern const MetricSpec barrier_latency;
extern const MetricSpec latency;
extern const MetricSpec latency_p99;
extern const MetricSpec fit_latency;
extern const MetricSpec fit_bandwidth;
extern const MetricSpec half_size;
extern const MetricSpec eager_limit;
extern const MetricSpec link_latency;
extern const MetricSpec link_bandwidth;
extern const MetricSpec bisection;
extern const MetricSpec adapter_bandwidth;
extern const MetricSpec gpu_latency;
extern const MetricSpec gpu_bandwidth;
extern const MetricSpec gpu_allreduce_latency;
extern const MetricSpec gpu_allreduce_bandwidth;
extern const MetricSpec gpu_allgather_bandwidth;
extern const MetricSpec gpu_alltoall_bandwidth;
extern const MetricSpec gpu_allreduce_paired;
extern const MetricSpec node_bandwidth;
extern const MetricSpec node_message_rate;
extern const MetricSpec congested_latency;
extern const MetricSpec congested_latency_p99;
extern const MetricSpec congested_factor;
extern const MetricSpec congested_factor_p99;
extern const MetricSpec shared_write;
extern const MetricSpec shared_read;
extern const MetricSpec one_file_write;
extern const MetricSpec one_file_read;
extern const MetricSpec shared_create;
extern const MetricSpec shared_stat;
extern const MetricSpec shared_delete;
extern const MetricSpec shared_knee;

std::vector<MetricSpec> all();

}  // namespace hwlimits::mpi_metric
