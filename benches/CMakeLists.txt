add_library(hwlimits_core SHARED
  device/discovery.cpp device/nvidia_driver.cpp device/peaks.cpp harness/description.cpp harness/gpu.cpp
  harness/gpu_spin.cpp harness/lab.cpp harness/options.cpp harness/sampling.cpp harness/sustain.cpp harness/team.cpp harness/watch.cpp
  machine/core_clock.cpp machine/files.cpp
  machine/inventory.cpp machine/io_queue.cpp machine/library.cpp machine/limits.cpp machine/network.cpp
  machine/pages.cpp machine/pci.cpp machine/presence.cpp machine/process.cpp machine/scratch.cpp machine/topology.cpp result/hostlist.cpp
  result/pairings.cpp result/plateaus.cpp result/quantity_read.cpp result/result.cpp result/result_read.cpp
  result/result_write.cpp result/statistics.cpp result/steps.cpp result/text.cpp result/units.cpp)
set_target_properties(hwlimits_core PROPERTIES OUTPUT_NAME hwlimits)
target_include_directories(hwlimits_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR})
target_link_libraries(hwlimits_core
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE PkgConfig::hwloc PkgConfig::liburing ${CMAKE_DL_LIBS})
install(TARGETS hwlimits_core DESTINATION lib/hwlimits)
hwlimits_kernels(harness/array.kernels.h harness/spin.kernels.h)

add_library(hwlimits_main STATIC harness/main.cpp)
target_link_libraries(hwlimits_main PUBLIC hwlimits_core PRIVATE benchmark::benchmark)
