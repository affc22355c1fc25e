hwlimits_layer(runner
  SOURCES catalog.cpp inventory.cpp launcher.cpp measure.cpp measurement.cpp plan.cpp progress.cpp result_file.cpp
          schedule.cpp spec_run.cpp
  USES judge machine protocol)
