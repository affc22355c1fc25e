hwlimits_layer(cluster
  SOURCES job.cpp job_script.cpp links.cpp node.cpp stages.cpp submit.cpp transcript.cpp
  USES inputs runner)
