hwlimits_layer(outputs ALL_SOURCES
  USES formats importers machine)
