set(shared_sources bisection.cpp chosen_port.cpp exchanges.cpp file_work.cpp lockstep.cpp messages.cpp node_ranks.cpp
    ranks.cpp shared_folder.cpp step_search.cpp)
set(benchmarks latency bandwidth collectives gpu gpu-collectives links load shared-disk)

if(MPI_CXX_FOUND)
  hwlimits_layer(mpi TIMED SOURCES ${shared_sources} USES harness)
  target_link_libraries(hwlimits_mpi PUBLIC MPI::MPI_CXX)
  foreach(name ${benchmarks})
    string(REPLACE - _ stem ${name})
    hwlimits_benchmark(mpi-${name} mpi_${stem}.cpp LINK hwlimits_libraries)
  endforeach()
  return()
endif()

# A bundle has them once for each binary interface. HWLIMITS_MPI_INTERFACES names folders, each with one library.
# scripts/bundle unlinks that again: mpi/choose-library stands in each program's place, and loads the site's.
hwlimits_layer(mpi USES harness)
foreach(folder ${HWLIMITS_MPI_INTERFACES})
  get_filename_component(interface ${folder} NAME)
  add_library(hwlimits_${interface} STATIC ${shared_sources})
  hwlimits_compile_as(timed hwlimits_${interface})
  set_target_properties(hwlimits_${interface} PROPERTIES UNITY_BUILD ${HWLIMITS_UNITY} UNITY_BUILD_BATCH_SIZE 20)
  target_include_directories(hwlimits_${interface} SYSTEM PUBLIC ${folder}/include)
  target_compile_definitions(hwlimits_${interface} PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  # The site's MPI needs hwloc too. The first to ask for it decides which is loaded, and ours is the newer.
  target_link_libraries(hwlimits_${interface} PUBLIC hwlimits_mpi hwlimits_libraries PkgConfig::hwloc ${folder}/lib/libmpi.so)
  target_link_options(hwlimits_${interface} INTERFACE LINKER:--no-as-needed,--allow-shlib-undefined)
  foreach(name ${benchmarks})
    string(REPLACE - _ stem ${name})
    hwlimits_benchmark_program(${interface}-${name} mpi_${stem}.cpp ${interface})
    install(PROGRAMS $<TARGET_FILE:hwlimits-${interface}-${name}> DESTINATION lib/hwlimits-${interface}
            RENAME hwlimits-mpi-${name})
    install(PROGRAMS choose-library DESTINATION bin RENAME hwlimits-mpi-${name})
  endforeach()
endforeach()
