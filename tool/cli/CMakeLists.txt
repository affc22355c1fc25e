hwlimits_layer(cli ALL_SOURCES
  USES device importers inputs profile report runner)
if(NOT WIN32)
  target_link_libraries(hwlimits_cli PUBLIC hwlimits_cluster)
endif()

set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(hwlimits_version BYPRODUCTS ${version_source} COMMENT "Checking the commit" VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${version_source}
          -P ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake)

add_executable(hwlimits main.cpp ${version_source} ${HWLIMITS_PROGRAM_RESOURCES})
target_link_libraries(hwlimits PRIVATE hwlimits_cli)
hwlimits_compile_as(untimed hwlimits)
install(TARGETS hwlimits DESTINATION bin)
