hwlimits_layer(cli
  SOURCES check.cpp compare.cpp dispatch.cpp fleet.cpp help.cpp import.cpp info.cpp list.cpp manual.cpp offload.cpp
          report.cpp run.cpp shared_options.cpp show.cpp slurm.cpp spec.cpp
  USES cluster device importers render)

set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(hwlimits_version BYPRODUCTS ${version_source} COMMENT "Checking the commit" VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${version_source}
          -P ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake)

add_executable(hwlimits main.cpp ${version_source})
target_link_libraries(hwlimits PRIVATE hwlimits_cli)
hwlimits_compile_as(untimed hwlimits)
install(TARGETS hwlimits DESTINATION bin)
