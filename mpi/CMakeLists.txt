add_library(hwlimits_mpi STATIC exchanges.cpp messages.cpp ranks.cpp)
target_link_libraries(hwlimits_mpi PUBLIC hwlimits_core MPI::MPI_CXX)

hwlimits_benchmark(mpi-latency mpi_latency.cpp LINK hwlimits_mpi)
target_sources(hwlimits-mpi-latency PRIVATE step_hunt.cpp)
hwlimits_benchmark(mpi-bandwidth mpi_bandwidth.cpp LINK hwlimits_mpi)
hwlimits_benchmark(mpi-collectives mpi_collectives.cpp LINK hwlimits_mpi)
hwlimits_benchmark(mpi-links mpi_links.cpp LINK hwlimits_mpi)
# A cluster's MPI often lies outside the loader's path.
set_target_properties(hwlimits-mpi-latency hwlimits-mpi-bandwidth hwlimits-mpi-collectives hwlimits-mpi-links
                      PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
