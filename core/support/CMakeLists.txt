hwlimits_layer(support SHARED
  SOURCES hostlist.cpp pairings.cpp quantity_read.cpp text.cpp units.cpp)
