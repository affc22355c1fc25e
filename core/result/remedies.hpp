// The remedies that the metrics of several benchmarks share, with each other or with facts.
#pragma once

#include "result/metric_spec.hpp"

namespace hwlimits::remedy {

extern const Remedy slow_cpu;
extern const Remedy slow_caches;
extern const Remedy low_ram_bandwidth;
extern const Remedy slow_ram;
extern const Remedy slow_disk;
extern const Remedy slow_link;
extern const Remedy slow_gpu;
extern const Remedy other_gpu;
extern const Remedy slow_mpi;

}  // namespace hwlimits::remedy
