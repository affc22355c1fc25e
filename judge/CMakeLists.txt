add_library(hwlimits_judge STATIC findings.cpp gpu_rules.cpp host_rules.cpp)
target_link_libraries(hwlimits_judge PUBLIC hwlimits_core)
