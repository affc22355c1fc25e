hwlimits_layer(analysis SHARED
  SOURCES distributions.cpp noise.cpp outliers.cpp plateaus.cpp statistics.cpp steps.cpp
  USES result)
target_include_directories(hwlimits_analysis SYSTEM PRIVATE ${BOOST_INCLUDE})
