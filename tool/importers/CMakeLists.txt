hwlimits_layer(importers
  SOURCES csv.cpp cuda_logs.cpp import.cpp json_logs.cpp kernel_table.cpp mpi_logs.cpp reading.cpp stream_logs.cpp
  USES judge)
