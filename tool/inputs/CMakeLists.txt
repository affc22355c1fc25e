hwlimits_layer(inputs ALL_SOURCES
  USES machine privacy)
