hwlimits_layer(support SHARED
  SOURCES command_line.cpp hostlist.cpp pairings.cpp quantity_read.cpp text.cpp units.cpp
  LINK CLI11::CLI11)
