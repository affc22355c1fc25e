hwlimits_layer(render
  SOURCES check_json.cpp check_junit.cpp check_text.cpp compare_output.cpp drawing.cpp fleet_json.cpp fleet_text.cpp
          offload_output.cpp plan_output.cpp summary.cpp table.cpp table_formats.cpp
  USES runner
  LINK pugixml::pugixml)
