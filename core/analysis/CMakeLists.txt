hwlimits_layer(analysis SHARED
  SOURCES drift.cpp outliers.cpp plateaus.cpp statistics.cpp steps.cpp
  USES result)
