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
                                   .meaning = {"placement", "ranks"},
                                   .remedy = remedy::slow_mpi};
const MetricSpec barrier_latency{.id = "mpi.barrier.latency",
                                 .unit = unit::seconds,
                                 .better = Better::lower,
                                 .label = "MPI barrier",
                                 .meaning = {"placement", "ranks"},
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
                                .remedy = remedy::slow_mpi};

std::vector<MetricSpec> all() {
  return {bandwidth,   duplex,        message_rate, allreduce_latency, barrier_latency, latency,       latency_p99,
          fit_latency, fit_bandwidth, half_size,    eager_limit,       link_latency,    link_bandwidth};
}

}  // namespace hwlimits::mpi_metric
