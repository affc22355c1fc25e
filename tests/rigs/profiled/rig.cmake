add_executable(known-bound ${CMAKE_CURRENT_LIST_DIR}/known_bound.cpp)
target_link_libraries(known-bound PRIVATE Threads::Threads)
target_compile_options(known-bound PRIVATE -O2)

add_library(recorded-counters MODULE ${CMAKE_CURRENT_LIST_DIR}/recorded_counters.cpp)
target_link_libraries(recorded-counters PRIVATE ${CMAKE_DL_LIBS})

# The tests build it in several ways themselves. This one is for those that need any, and for the linters.
add_executable(kinds ${CMAKE_CURRENT_LIST_DIR}/kinds.cpp)
target_link_libraries(kinds PRIVATE Threads::Threads)
target_compile_options(kinds PRIVATE -O2 -g)

if(MPI_CXX_FOUND)
  add_executable(uneven-ring ${CMAKE_CURRENT_LIST_DIR}/uneven_ring.cpp)
  target_link_libraries(uneven-ring PRIVATE MPI::MPI_CXX)
  target_compile_options(uneven-ring PRIVATE -O2)
endif()
