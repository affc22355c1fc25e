hwlimits_layer(device SHARED
  SOURCES discovery.cpp nvidia_driver.cpp peaks.cpp
  USES machine)
