hwlimits_layer(importers
  SOURCES babelstream.cpp bandwidth_test.cpp csv.cpp fio.cpp google_benchmark.cpp imb.cpp import.cpp json_log.cpp
          kernel_table.cpp mpi_table.cpp nsight_compute.cpp nvbandwidth.cpp osu.cpp reading.cpp stream.cpp
          stream_table.cpp
  USES judge)
