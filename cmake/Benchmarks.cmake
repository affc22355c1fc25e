# Registers GPU kernel files: *.kernels.h for every back end, and *.cu, *.hip and *.cl for one.
function(hwlimits_kernels)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  set_property(GLOBAL APPEND PROPERTY HWLIMITS_KERNELS ${ARGN})
endfunction()

# hwlimits_benchmark(NAME SOURCE [KERNELS file...] [LINK library...]) builds bin/hwlimits-NAME.
function(hwlimits_benchmark name source)
  cmake_parse_arguments(ARG "" "" "KERNELS;LINK" ${ARGN})
  add_executable(hwlimits-${name} ${source})
  target_link_libraries(hwlimits-${name} PRIVATE hwlimits_main ${ARG_LINK})
  install(TARGETS hwlimits-${name} DESTINATION bin)
  hwlimits_kernels(${ARG_KERNELS})
endfunction()
