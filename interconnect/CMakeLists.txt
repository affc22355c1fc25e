hwlimits_benchmark(gpu-overlap gpu_overlap.cpp)
hwlimits_benchmark(gpu-peer gpu_peer.cpp)
hwlimits_benchmark(gpu-transfer gpu_transfer.cpp)
