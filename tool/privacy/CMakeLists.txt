hwlimits_layer(privacy ALL_SOURCES
  USES formats)
