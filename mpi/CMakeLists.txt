hwlimits_layer(mpi TIMED SOURCES bisection.cpp chosen_port.cpp exchanges.cpp file_work.cpp lockstep.cpp messages.cpp
               node_ranks.cpp ranks.cpp shared_folder.cpp step_search.cpp USES harness)
target_link_libraries(hwlimits_mpi PUBLIC MPI::MPI_CXX)

hwlimits_benchmark(mpi-latency mpi_latency.cpp)
hwlimits_benchmark(mpi-bandwidth mpi_bandwidth.cpp)
hwlimits_benchmark(mpi-collectives mpi_collectives.cpp)
hwlimits_benchmark(mpi-gpu mpi_gpu.cpp)
hwlimits_benchmark(mpi-gpu-collectives mpi_gpu_collectives.cpp LINK hwlimits_libraries)
hwlimits_benchmark(mpi-links mpi_links.cpp)
hwlimits_benchmark(mpi-load mpi_load.cpp)
hwlimits_benchmark(mpi-shared-disk mpi_shared_disk.cpp)
