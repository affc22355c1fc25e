find_package(GTest REQUIRED)
if(WIN32)
  include(rigs/windows/without_properties.cmake)
else()
  find_package(rapidcheck REQUIRED)
  # On Windows they must stay beside the libraries.
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The tests' own headers are included as "rigs/file.hpp" and "fuzz/file.hpp".
foreach(folder rigs fuzz)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/tests)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/include/tests/${folder} SYMBOLIC)
endforeach()
include_directories(${PROJECT_BINARY_DIR}/include/tests)

add_library(hwlimits_tested INTERFACE)
target_compile_options(hwlimits_tested INTERFACE -O0)
target_link_libraries(hwlimits_tested INTERFACE GTest::gtest rapidcheck)
hwlimits_precompile(tested <gtest/gtest.h> <random> <rapidcheck/gtest.h>)

function(hwlimits_unit_tests name)
  add_executable(${name}_tests ${ARGN} ${HWLIMITS_PROGRAM_RESOURCES})
  hwlimits_compile_as(tested ${name}_tests)
  target_link_libraries(${name}_tests PRIVATE GTest::gtest_main hwlimits_compute hwlimits_interconnect hwlimits_memory)
  set_target_properties(${name}_tests PROPERTIES UNITY_BUILD ${HWLIMITS_UNITY} UNITY_BUILD_BATCH_SIZE 8)
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS unit ENVIRONMENT "RC_PARAMS=seed=20261225 max_success=200")
endfunction()

# Apart from the rest, so that emulators and ThreadSanitizer need only the harness built.
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS benches/*_test.cpp)
hwlimits_unit_tests(kernel ${kernel_sources})

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(FILTER unit_sources EXCLUDE REGEX "^benches/|${HWLIMITS_OTHER_SYSTEMS}")
if(WIN32)
  list(FILTER unit_sources EXCLUDE REGEX "^tool/(cluster|profile)/")
  # Windows's header has macros with plain names, which must not reach the other tests.
  file(GLOB windows_tests core/machine/windows/*_test.cpp)
  set_source_files_properties(${windows_tests} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
if(NOT TARGET hwlimits_tracing OR CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  list(FILTER unit_sources EXCLUDE REGEX "^tool/tracing/")
endif()
hwlimits_unit_tests(unit ${unit_sources} fuzz/readers.cpp)
target_compile_definitions(unit_tests PRIVATE HWLIMITS_FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/inputs"
                                              HWLIMITS_RESULTS="${PROJECT_SOURCE_DIR}/results")
target_link_libraries(unit_tests PRIVATE hwlimits_importers hwlimits_privacy hwlimits_render hwlimits_runner
                                         $<TARGET_NAME_IF_EXISTS:hwlimits_tracing>)

if(WIN32)
  include(rigs/cuda_driver/rig.cmake)
  include(rigs/nvml/rig.cmake)
  include(rigs/windows/rig.cmake)
  return()
endif()
target_link_libraries(unit_tests PRIVATE hwlimits_cluster hwlimits_profile)

if(HWLIMITS_FUZZ)
  add_executable(fuzzer fuzz/fuzz.cpp fuzz/readers.cpp)
  target_link_libraries(fuzzer PRIVATE hwlimits_formats hwlimits_importers hwlimits_machine)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzzer PROPERTIES OUTPUT_NAME fuzz)
  target_compile_options(fuzzer PRIVATE -fsanitize=fuzzer-no-link)
  target_compile_options(hwlimits_untimed INTERFACE -fsanitize=fuzzer-no-link)
else()
  # So that the linters see it.
  add_library(fuzz_entry OBJECT fuzz/fuzz.cpp)
  target_link_libraries(fuzz_entry PRIVATE hwlimits_machine)
  hwlimits_compile_as(untimed fuzz_entry)
endif()

add_library(hwlimits-fake MODULE rigs/fake_device/emulator.cpp rigs/fake_device/fake_backend.cpp)
target_link_libraries(hwlimits-fake PRIVATE hwlimits_device)
# The tests load it through links in other folders.
set_target_properties(hwlimits-fake PROPERTIES BUILD_RPATH_USE_ORIGIN OFF)
# It runs every topic's kernel files.
target_include_directories(hwlimits-fake PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/include/harness)
target_compile_options(hwlimits-fake PRIVATE -O2 -fno-strict-aliasing)

add_library(odd-disk MODULE rigs/odd_disk.cpp)

# A rig with a folder of its own says there how it is built.
file(GLOB rigs CONFIGURE_DEPENDS rigs/*/rig.cmake)
foreach(rig ${rigs})
  include(${rig})
endforeach()

if(MPI_CXX_FOUND)
  foreach(kind spoilt paced)
    add_library(${kind}-mpi MODULE rigs/${kind}_mpi.cpp)
    target_link_libraries(${kind}-mpi PRIVATE MPI::MPI_CXX)
  endforeach()
endif()

# Two benchmarks again, against a second MPI library.
pkg_check_modules(mpich QUIET IMPORTED_TARGET mpich)
if(MPI_CXX_FOUND AND mpich_FOUND)
  get_target_property(sources hwlimits_mpi SOURCES)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/mpi/)
  foreach(name latency links)
    hwlimits_benchmark_program(mpich-${name} "${sources};${PROJECT_SOURCE_DIR}/mpi/mpi_${name}.cpp" harness)
    target_include_directories(hwlimits-mpich-${name} PRIVATE ${PROJECT_BINARY_DIR}/include/mpi)
    target_compile_definitions(hwlimits-mpich-${name} PRIVATE MPICH_SKIP_MPICXX)
    target_link_libraries(hwlimits-mpich-${name} PRIVATE PkgConfig::mpich)
    set_target_properties(hwlimits-mpich-${name} PROPERTIES UNITY_BUILD ${HWLIMITS_UNITY} EXPORT_COMPILE_COMMANDS OFF)
  endforeach()
endif()

# The manual's example, as it stands there.
set(guide ${PROJECT_SOURCE_DIR}/docs/add-a-benchmark.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${guide})
file(READ ${guide} text)
string(REGEX MATCH "```cpp\n([^`]*)```" ignored "${text}")
set(example "${CMAKE_MATCH_1}")
file(CONFIGURE OUTPUT cpu_timer.cpp CONTENT "@example@" @ONLY)
hwlimits_benchmark_program(cpu-timer ${CMAKE_CURRENT_BINARY_DIR}/cpu_timer.cpp compute)

# The assembly that test_assembly.py reads.
set(listings "")
function(list_assembly extension suffix)
  hwlimits_kernel_files(files ${extension})
  list(FILTER files INCLUDE REGEX "/(stream|onchip|chase|fma|diverge|lanes|atomics|fill|inplace)\\.")
  foreach(file ${files})
    get_filename_component(stem ${file} NAME_WE)
    list(APPEND listings ${CMAKE_CURRENT_BINARY_DIR}/assembly/${stem}.${suffix})
    hwlimits_compile_kernels(${CMAKE_CURRENT_BINARY_DIR}/assembly/${stem}.${suffix} ${file} ${ARGN})
  endforeach()
  set(listings ${listings} PARENT_SCOPE)
endfunction()
if(HWLIMITS_CUDA_TARGETS)
  list_assembly(cu ptx ${CUDAToolkit_NVCC_EXECUTABLE} -x cu -ptx -gencode=arch=compute_90a,code=compute_90a)
endif()
foreach(target gfx90a gfx1030)
  if(target IN_LIST HWLIMITS_HIP_TARGETS)
    list_assembly(hip ${target} ${HWLIMITS_HIPCC} --offload-arch=${target} --cuda-device-only -S
                  -Wno-unused-command-line-argument -x hip)
  endif()
endforeach()
add_custom_target(assembly_listings ALL DEPENDS ${listings})

set(HWLIMITS_TEST_PYTHON ${PROJECT_SOURCE_DIR}/.tools/venv/bin/python CACHE FILEPATH "A Python with tests/requirements.txt")
set(pytest ${HWLIMITS_TEST_PYTHON} -B -m pytest -q --durations=10)
add_test(NAME commands COMMAND ${pytest} -n auto -m "not alone" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME commands_alone COMMAND ${pytest} -m alone WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(commands commands_alone PROPERTIES ENVIRONMENT HWLIMITS_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 3600
                                                        RUN_SERIAL ON)
