hwlimits_layer(cluster ALL_SOURCES
  USES inputs outputs runner)
