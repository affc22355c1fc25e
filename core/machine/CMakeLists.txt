hwlimits_layer(machine SHARED TIMED
  SOURCES cache_lines.cpp core_clock.cpp core_order.cpp topology.cpp linux/inventory.cpp linux/io_queue.cpp linux/limits.cpp linux/network.cpp
          linux/pages.cpp linux/pci.cpp linux/process.cpp linux/scratch.cpp posix/files.cpp posix/library.cpp
          posix/presence.cpp
  USES result
  LINK PkgConfig::hwloc PkgConfig::liburing ${CMAKE_DL_LIBS})
