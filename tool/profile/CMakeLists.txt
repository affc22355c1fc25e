hwlimits_layer(profile ALL_SOURCES
  USES runner)
if(TARGET hwlimits_tracing)
  target_link_libraries(hwlimits_profile PRIVATE hwlimits_tracing)
  set_source_files_properties(code_watch.cpp PROPERTIES COMPILE_DEFINITIONS HWLIMITS_TRACING)
endif()
