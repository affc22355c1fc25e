hwlimits_layer(protocol SHARED
  SOURCES description.cpp mpi_metrics.cpp options.cpp
  USES result)
