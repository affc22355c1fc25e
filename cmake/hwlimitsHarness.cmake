# hwlimits::harness gives a program the main function of a benchmark, and the headers that go with it.
include(CMakeFindDependencyMacro)
find_dependency(benchmark)
find_dependency(fmt)
find_dependency(nlohmann_json)
find_dependency(Threads)
set(hwlimits_harness_FOUND TRUE)
if(TARGET hwlimits::harness)
  return()
endif()

add_library(hwlimits::harness STATIC IMPORTED)
set_target_properties(hwlimits::harness PROPERTIES IMPORTED_LOCATION "${hwlimits_PREFIX}/lib/hwlimits/libhwlimits_main.a"
                      INTERFACE_INCLUDE_DIRECTORIES "${hwlimits_PREFIX}/include/hwlimits" INTERFACE_COMPILE_FEATURES cxx_std_20)
foreach(hwlimits_layer harness protocol device analysis machine result support)
  target_link_libraries(hwlimits::harness INTERFACE "${hwlimits_PREFIX}/lib/hwlimits/libhwlimits_${hwlimits_layer}.so")
endforeach()
target_link_libraries(hwlimits::harness INTERFACE benchmark::benchmark fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
# The program then finds those libraries also after its own install.
target_link_options(hwlimits::harness INTERFACE "LINKER:-rpath,${hwlimits_PREFIX}/lib/hwlimits")
