hwlimits_benchmark(gpu-access gpu_access.cpp KERNELS access.kernels.h stream.kernels.h)
hwlimits_benchmark(gpu-bandwidth gpu_bandwidth.cpp KERNELS stream.kernels.h)
hwlimits_benchmark(gpu-latency gpu_latency.cpp KERNELS chase.kernels.h)
hwlimits_benchmark(gpu-onchip gpu_onchip.cpp KERNELS onchip.kernels.h)
