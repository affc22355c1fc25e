#include "protocol/mpi_metrics.hpp"

#include "result/remedies.hpp"

namespace hwlimits::mpi_metric {

const MetricSpec bandwidth{.id = "mpi.bandwidth",
                           .unit = unit::bandwidth,
                           .better = Better::higher,
                           .label = "MPI bandwidth",
                           .headline = Headline::on_pages,
                           .meaning = {"placement", "page_size"},
                           .remedy = remedy::slow_mpi};
const MetricSpec duplex{.id = "mpi.duplex",
                        .unit = unit::bandwidth,
                        .better = Better::higher,
                        .label = "MPI both ways",
                        .meaning = {"placement", "page_size"},
                        .remedy = remedy::slow_mpi};
const MetricSpec message_rate{.id = "mpi.message_rate",
                              .unit = unit::rate,
                              .better = Better::higher,
                              .label = "MPI messages",
                              .meaning = {"placement", "page_size"},
                              .remedy = remedy::slow_mpi};
const MetricSpec allreduce_latency{.id = "mpi.allreduce.latency",
                                   .unit = unit::seconds,
                                   .better = Better::lower,
                                   .label = "MPI allreduce, 8 B",
                                   .meaning = {"placement", "ranks", "nodes"},
                                   .remedy = remedy::slow_mpi};
const MetricSpec barrier_latency{.id = "mpi.barrier.latency",
                                 .unit = unit::seconds,
                                 .better = Better::lower,
                                 .label = "MPI barrier",
                                 .meaning = {"placement", "ranks", "nodes"},
                                 .remedy = remedy::slow_mpi};
const MetricSpec latency{.id = "mpi.latency",
                         .unit = unit::seconds,
                         .better = Better::lower,
                         .label = "MPI latency, 8 B",
                         .headline = Headline::on_pages,
                         .meaning = {"placement", "page_size"},
                         .remedy = remedy::slow_mpi,
                         .rung = "MPI message",
                         .column = "MPI latency"};
const MetricSpec latency_p99{.id = "mpi.latency_p99",
                             .unit = unit::seconds,
                             .better = Better::lower,
                             .label = "MPI latency, 99th percentile",
                             .meaning = {"placement", "page_size"},
                             .remedy = remedy::slow_mpi};
const MetricSpec fit_latency{.id = "mpi.fit.latency",
                             .unit = unit::seconds,
                             .better = Better::lower,
                             .label = "MPI fitted latency",
                             .meaning = {"placement", "page_size"},
                             .remedy = remedy::slow_mpi};
const MetricSpec fit_bandwidth{.id = "mpi.fit.bandwidth",
                               .unit = unit::bandwidth,
                               .better = Better::higher,
                               .label = "MPI fitted bandwidth",
                               .meaning = {"placement", "page_size"},
                               .remedy = remedy::slow_mpi};
const MetricSpec half_size{.id = "mpi.half_size",
                           .unit = unit::bytes,
                           .better = Better::lower,
                           .label = "MPI half rate at",
                           .meaning = {"placement", "page_size"},
                           .remedy = remedy::slow_mpi};
const MetricSpec eager_limit{.id = "mpi.eager_limit",
                             .unit = unit::bytes,
                             .better = Better::neither,
                             .label = "MPI eager limit",
                             .meaning = {"placement", "page_size"},
                             .remedy = remedy::slow_mpi};
const MetricSpec link_latency{.id = "mpi.link.latency",
                              .unit = unit::seconds,
                              .better = Better::lower,
                              .label = "Link latency",
                              .meaning = {"placement"},
                              .remedy = remedy::slow_mpi,
                              .is_round_trip = true};
const MetricSpec link_bandwidth{.id = "mpi.link.bandwidth",
                                .unit = unit::bandwidth,
                                .better = Better::higher,
                                .label = "Link bandwidth",
                                .meaning = {"placement"},
                                // Single links of healthy fabrics dip by 7%.
                                .least_difference = 0.1,
                                .remedy = remedy::slow_mpi};
const MetricSpec bisection{.id = "mpi.bisection",
                           .unit = unit::bandwidth,
                           .better = Better::higher,
                           .label = "Bisection bandwidth",
                           .meaning = {"placement", "pairs"},
                           .least_difference = 0.2,
                           .remedy = remedy::slow_mpi};
const MetricSpec adapter_bandwidth{.id = "mpi.adapter.bandwidth",
                                   .unit = unit::bandwidth,
                                   .better = Better::higher,
                                   .label = "Adapter bandwidth",
                                   .least_difference = 0.1,
                                   .remedy = remedy::slow_mpi};

namespace {

const Remedy slow_gpu_fabric{
    "Data probably passes through the host, or over too few adapters. Check that every adapter is up, that "
    "GPUDirect RDMA is on (nvidia-peermem or DMA-BUF), and that PCIe ACS is off. NCCL_DEBUG=INFO shows NCCL's "
    "paths."};

MetricSpec across_nodes(const char* id, const char* label, std::vector<std::string> meaning = {"gpus", "nodes"}) {
  return {.id = id,
          .unit = unit::bandwidth,
          .better = Better::higher,
          .label = label,
          .meaning = std::move(meaning),
          .least_difference = 0.1,
          .remedy = slow_gpu_fabric};
}

MetricSpec of_whole_node(const char* id, const char* unit, const char* label, double least_difference) {
  return {
      .id = id,
      .unit = unit,
      .better = Better::higher,
      .label = label,
      .meaning = {"ranks_per_node"},
      .least_difference = least_difference,
      .remedy = {
          "An adapter is down, runs below its rate, or has too few PCIe lanes. Check each one's link and slot."}};
}

/// Which flows meet on an uplink differs from run to run, and with it the queues.
MetricSpec under_flood(const char* id, const char* unit, const char* label, double least_difference) {
  return {
      .id = id,
      .unit = unit,
      .better = Better::lower,
      .label = label,
      .meaning = {"nodes", "ranks_per_node"},
      .least_difference = least_difference,
      .remedy = {"Small messages queue behind large ones. Look at the fabric's congestion control, its adaptive "
                 "routing and its classes of service."}};
}

/// Other people's jobs use the same servers, so only a large difference says anything.
MetricSpec of_shared_disk(const char* id, const char* unit, const char* label) {
  return {.id = id,
          .unit = unit,
          .better = Better::higher,
          .label = label,
          .meaning = {"nodes", "ranks_per_node"},
          .least_difference = unit == std::string_view(unit::rate) ? 0.5 : 0.25,
          .remedy = {"On a few nodes it is their mount options or their network to the storage. On all it is the "
                     "servers, the folder's striping or other jobs."}};
}

}  // namespace

const MetricSpec node_bandwidth =
    of_whole_node("mpi.node_bandwidth", unit::bandwidth, "MPI bandwidth of a node", 0.15);
const MetricSpec node_message_rate =
    of_whole_node("mpi.node_message_rate", unit::rate, "MPI messages of a node", 0.25);
const MetricSpec congested_latency =
    under_flood("mpi.congested.latency", unit::seconds, "MPI latency in a flood", 0.5);
const MetricSpec congested_latency_p99 =
    under_flood("mpi.congested.latency_p99", unit::seconds, "MPI latency in a flood, 99th percentile", 0.9);
const MetricSpec congested_factor =
    under_flood("mpi.congested.factor", unit::number, "Latency in a flood over idle", 0.5);
const MetricSpec congested_factor_p99 =
    under_flood("mpi.congested.factor_p99", unit::number, "99th percentile in a flood over idle", 0.9);

const MetricSpec shared_write = of_shared_disk("shared_disk.write", unit::bandwidth, "Shared disk write");
const MetricSpec shared_read = of_shared_disk("shared_disk.read", unit::bandwidth, "Shared disk read");
const MetricSpec one_file_write =
    of_shared_disk("shared_disk.one_file.write", unit::bandwidth, "Shared disk write, one file");
const MetricSpec one_file_read =
    of_shared_disk("shared_disk.one_file.read", unit::bandwidth, "Shared disk read, one file");
const MetricSpec shared_create = of_shared_disk("shared_disk.create", unit::rate, "Shared disk creates");
const MetricSpec shared_stat = of_shared_disk("shared_disk.stat", unit::rate, "Shared disk stats");
const MetricSpec shared_delete = of_shared_disk("shared_disk.delete", unit::rate, "Shared disk deletes");
const MetricSpec shared_knee{.id = "shared_disk.knee",
                             .unit = unit::number,
                             .label = "Nodes that saturate the shared disk's writes",
                             .remedy = {"It is the servers' rate over one node's, so it rises with more servers."}};

const MetricSpec gpu_latency{.id = "mpi.gpu.latency",
                             .unit = unit::seconds,
                             .better = Better::lower,
                             .label = "MPI latency between GPUs, 8 B",
                             .meaning = {"placement"},
                             .remedy = slow_gpu_fabric};
const MetricSpec gpu_bandwidth{.id = "mpi.gpu.bandwidth",
                               .unit = unit::bandwidth,
                               .better = Better::higher,
                               .label = "MPI bandwidth between GPUs",
                               .meaning = {"placement"},
                               .remedy = slow_gpu_fabric};
const MetricSpec gpu_allreduce_latency{.id = "mpi.gpu.allreduce.latency",
                                       .unit = unit::seconds,
                                       .better = Better::lower,
                                       .label = "GPU all-reduce across nodes, 8 B",
                                       .meaning = {"gpus", "nodes"},
                                       .least_difference = 0.1,
                                       .remedy = slow_gpu_fabric};
const MetricSpec gpu_allreduce_bandwidth =
    across_nodes("mpi.gpu.allreduce.bandwidth", "GPU all-reduce across nodes");
const MetricSpec gpu_allgather_bandwidth =
    across_nodes("mpi.gpu.allgather.bandwidth", "GPU all-gather across nodes");
const MetricSpec gpu_alltoall_bandwidth = across_nodes("mpi.gpu.alltoall.bandwidth", "GPU all-to-all across nodes");
const MetricSpec gpu_allreduce_paired =
    across_nodes("mpi.gpu.allreduce.paired", "GPU all-reduce with one other node", {"gpus"});

std::vector<MetricSpec> all() {
  return {bandwidth,
          duplex,
          message_rate,
          allreduce_latency,
          barrier_latency,
          latency,
          latency_p99,
          fit_latency,
          fit_bandwidth,
          half_size,
          eager_limit,
          link_latency,
          link_bandwidth,
          bisection,
          adapter_bandwidth,
          gpu_latency,
          gpu_bandwidth,
          gpu_allreduce_latency,
          gpu_allreduce_bandwidth,
          gpu_allgather_bandwidth,
          gpu_alltoall_bandwidth,
          gpu_allreduce_paired,
          node_bandwidth,
          node_message_rate,
          congested_latency,
          congested_latency_p99,
          congested_factor,
          congested_factor_p99,
          shared_write,
          shared_read,
          one_file_write,
          one_file_read,
          shared_create,
          shared_stat,
          shared_delete,
          shared_knee};
}

}  // namespace hwlimits::mpi_metric
