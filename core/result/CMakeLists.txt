hwlimits_layer(result SHARED
  SOURCES figure.cpp metric_spec_json.cpp remedies.cpp result.cpp result_read.cpp result_write.cpp
  USES support)
target_link_libraries(hwlimits_result PUBLIC nlohmann_json::nlohmann_json)
