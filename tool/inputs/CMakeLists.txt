hwlimits_layer(inputs
  SOURCES fleet_folder.cpp machines.cpp user_files.cpp
  USES judge machine)
