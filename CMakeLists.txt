cmake_minimum_required(VERSION 3.22)
project(hwlimits VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Finds a machine's real limits")

option(HWLIMITS_TESTS "Build the tests" OFF)
option(HWLIMITS_FUZZ "With the tests, build the fuzzer; needs clang" OFF)
option(HWLIMITS_UNITY "Compile each layer's files in batches, which is quicker" ON)
option(HWLIMITS_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# A change inside a shared library need not link every program again.
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
# -fPIC for programs too, so that they and the libraries can share precompiled headers.
add_compile_options(-fPIC -Wall -Wextra $<$<BOOL:${HWLIMITS_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12")
  # GCC bug 105329: false alarms inside std::string.
  add_compile_options(-Wno-restrict -Wno-stringop-overflow)
endif()

# The build folder has the layout of an install, so binaries find their parts the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/hwlimits)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib/hwlimits;$ORIGIN")
# Libraries from an environment module or conda must still be found after an install.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(benchmark 1.7.1 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(TOML_INCLUDE toml++/toml.h REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.4)
pkg_check_modules(liburing REQUIRED IMPORTED_TARGET liburing)

include(cmake/Layers.cmake)
include(cmake/Benchmarks.cmake)
include(cmake/Backends.cmake)

add_subdirectory(core)
add_subdirectory(benches)
add_subdirectory(compute)
add_subdirectory(interconnect)
add_subdirectory(memory)
if(MPI_CXX_FOUND)
  add_subdirectory(mpi)
endif()
add_subdirectory(tool)
hwlimits_add_backends()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/reports ${PROJECT_BINARY_DIR}/share/hwlimits SYMBOLIC)
include(cmake/Packages.cmake)

if(HWLIMITS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

message(STATUS "hwlimits ${PROJECT_VERSION}, ${CMAKE_BUILD_TYPE}")
foreach(backend CUDA HIP OPENCL MPI)
  message(STATUS "  ${backend}: ${HWLIMITS_${backend}_SUMMARY}")
endforeach()
