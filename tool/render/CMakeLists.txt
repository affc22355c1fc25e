hwlimits_layer(render
  SOURCES check_json.cpp check_junit.cpp check_text.cpp compare_output.cpp drawing.cpp figure_text.cpp
          fleet_json.cpp fleet_text.cpp offload_output.cpp page_data.cpp page_data_machine.cpp place_tables.cpp
          plan_output.cpp summary.cpp table.cpp table_formats.cpp
  USES runner
  LINK pugixml::pugixml)
