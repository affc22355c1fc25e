add_executable(known-bound ${CMAKE_CURRENT_LIST_DIR}/known_bound.cpp)
target_link_libraries(known-bound PRIVATE Threads::Threads)
target_compile_options(known-bound PRIVATE -O2)

add_library(recorded-counters MODULE ${CMAKE_CURRENT_LIST_DIR}/recorded_counters.cpp)
target_link_libraries(recorded-counters PRIVATE ${CMAKE_DL_LIBS})

# The tests build it in several ways themselves. This one is for those that need any, and for the linters.
add_executable(kinds ${CMAKE_CURRENT_LIST_DIR}/kinds.cpp)
target_link_libraries(kinds PRIVATE Threads::Threads)
target_compile_options(kinds PRIVATE -O2 -g)

if(MPI_CXX_FOUND)
  add_executable(uneven-ring ${CMAKE_CURRENT_LIST_DIR}/uneven_ring.cpp)
  target_link_libraries(uneven-ring PRIVATE MPI::MPI_CXX)
  target_compile_options(uneven-ring PRIVATE -O2)
endif()

# Arm's decoder reads only bytes, so it is tried here on samples from an emulator.
if(TARGET hwlimits_tracing AND TARGET PkgConfig::capstone AND NOT CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_executable(replay-arm-samples ${CMAKE_CURRENT_LIST_DIR}/replay_arm_samples.cpp
                                    ${PROJECT_SOURCE_DIR}/tool/tracing/aarch64_decoder.cpp)
  target_link_libraries(replay-arm-samples PRIVATE hwlimits_tracing PkgConfig::capstone)
  hwlimits_compile_as(untimed replay-arm-samples)
  # So that the linters see it.
  add_library(self_sampled OBJECT ${CMAKE_CURRENT_LIST_DIR}/self_sampled.cpp)
endif()
