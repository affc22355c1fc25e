hwlimits_layer(protocol SHARED
  SOURCES description.cpp options.cpp
  USES result)
