add_library(hwlimits_judge STATIC
  facts.cpp findings.cpp fleet.cpp fleet_links.cpp fleet_nodes.cpp gpu_rules.cpp host_rules.cpp meaning.cpp mpi_rules.cpp
  outliers.cpp)
target_link_libraries(hwlimits_judge PUBLIC hwlimits_core)
target_compile_options(hwlimits_judge PRIVATE $<$<CONFIG:Release>:-O1>)
