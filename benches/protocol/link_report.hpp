// What hwlimits-mpi-links and the Slurm job that drives it share. The job gives it one of these as --helper:
//
//   FILE                  a schedule of rank pairs, one pair a line
//   port=PORT,FILE        the same, through one network port only
//   cut=FILE              node names, one a line; the first half all send to the second at once, and back
//   library               print the MPI library's version, with no launcher
//
// Each rank reports on its standard output, which travels apart from the links under test:
//
//   hwlimits-link hello RANK NODE
//   hwlimits-link begin RANK PARTNER
//   hwlimits-link done RANK PARTNER, then low, value and high for the latency and for the bandwidth each way
//   hwlimits-link changed RANK PARTNER      a payload arrived changed
//   hwlimits-link carried RANK PARTNER      the chosen port's counters show that it carried this rank's messages
//
// For a cut, the first rank prints a result file.
#pragma once

#include <array>

#include "protocol/description.hpp"
#include "protocol/mpi_metrics.hpp"

namespace hwlimits {

inline constexpr const char* link_marker = "hwlimits-link";
inline constexpr const char* link_benchmark = "mpi-links";
inline constexpr const char* load_benchmark = "mpi-load";
inline constexpr const char* shared_disk_benchmark = "mpi-shared-disk";
/// In those two, the experiment that gives each node a figure of its own.
inline constexpr const char* nodes_experiment = "nodes";
/// What one round takes on a healthy fabric, with the wait for the partner.
inline constexpr double link_round_seconds = 0.1;

/// The latency, the bandwidth from the first rank and the bandwidth towards it: each as low, value and high.
using LinkFigures = std::array<std::array<double, 3>, 3>;

inline std::vector<Metric> link_metrics(const Place& first, const Place& second, const LinkFigures& figures,
                                        const char* placement) {
  const auto metric = [&](const MetricSpec& spec, const Place& on, const std::array<double, 3>& figure) {
    return Metric{spec.id,
                  on,
                  {figure[1], figure[0], figure[2]},
                  spec.unit,
                  spec.better,
                  spec.label,
                  link_benchmark,
                  {{"placement", placement}}};
  };
  return {metric(mpi_metric::link_latency, Place::pair(first, second), figures[0]),
          metric(mpi_metric::link_bandwidth, Place::pair(first, second), figures[1]),
          metric(mpi_metric::link_bandwidth, Place::pair(second, first), figures[2])};
}

}  // namespace hwlimits
