add_library(hwlimits_judge STATIC
  anonymize.cpp check.cpp compare.cpp csv.cpp drift.cpp facts.cpp findings.cpp fleet.cpp fleet_links.cpp fleet_nodes.cpp
  gpu_rules.cpp highlights.cpp host_rules.cpp kernels.cpp kernels_read.cpp meaning.cpp mpi_rules.cpp offload.cpp
  outliers.cpp passes.cpp remedies.cpp requirement.cpp spec_draft.cpp spec_read.cpp vocabulary.cpp import/cuda_logs.cpp
  import/import.cpp import/json_logs.cpp import/mpi_logs.cpp import/reading.cpp import/stream_logs.cpp)
target_link_libraries(hwlimits_judge PUBLIC hwlimits_core)
# Its headers alone, so that a bundle needs one library less.
target_include_directories(hwlimits_judge SYSTEM PRIVATE ${TOML_INCLUDE})
target_compile_options(hwlimits_judge PRIVATE $<$<CONFIG:Release>:-O1>)
