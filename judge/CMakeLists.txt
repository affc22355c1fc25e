add_library(hwlimits_judge STATIC
  check.cpp facts.cpp findings.cpp fleet.cpp fleet_links.cpp fleet_nodes.cpp gpu_rules.cpp host_rules.cpp meaning.cpp mpi_rules.cpp
  offload.cpp outliers.cpp remedies.cpp requirement.cpp spec_draft.cpp spec_read.cpp vocabulary.cpp)
target_link_libraries(hwlimits_judge PUBLIC hwlimits_core)
# Its headers alone, so that a bundle needs one library less.
target_include_directories(hwlimits_judge SYSTEM PRIVATE ${TOML_INCLUDE})
target_compile_options(hwlimits_judge PRIVATE $<$<CONFIG:Release>:-O1>)
