hwlimits_layer(cli
  SOURCES arguments.cpp catalog.cpp check.cpp check_data.cpp check_text.cpp compare.cpp compare_output.cpp
          drawing.cpp fleet.cpp fleet_folder.cpp fleet_json.cpp fleet_text.cpp import.cpp info.cpp inputs.cpp
          launcher.cpp list.cpp machines.cpp manual.cpp measurement.cpp offload.cpp plan.cpp probe.cpp progress.cpp
          report.cpp run.cpp runner.cpp show.cpp slurm.cpp slurm_job.cpp slurm_links.cpp slurm_node.cpp spec.cpp
          summary.cpp table.cpp table_formats.cpp
  USES importers device protocol
  LINK CLI11::CLI11)

set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(hwlimits_version BYPRODUCTS ${version_source} COMMENT "Checking the commit" VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${version_source}
          -P ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake)

add_executable(hwlimits main.cpp ${version_source})
target_link_libraries(hwlimits PRIVATE hwlimits_cli)
hwlimits_compile_as(untimed hwlimits)
install(TARGETS hwlimits DESTINATION bin)
set_target_properties(hwlimits_cli PROPERTIES UNITY_BUILD OFF)
