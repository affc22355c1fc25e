# Not every source of packages has these libraries. Without them `profile` takes no samples, and says why.
find_package(zydis 4 QUIET)
pkg_check_modules(capstone QUIET IMPORTED_TARGET GLOBAL capstone)
pkg_check_modules(libdw QUIET IMPORTED_TARGET libdw)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(decoder aarch64_decoder.cpp)
  set(decoding PkgConfig::capstone)
  set(needs "Capstone and libdw")
else()
  set(decoder x86_decoder.cpp)
  set(decoding Zydis::Zydis)
  set(needs "Zydis 4 and libdw")
endif()

if(NOT TARGET ${decoding} OR NOT TARGET PkgConfig::libdw)
  set(HWLIMITS_TRACING_SUMMARY "off, since it needs ${needs}" CACHE INTERNAL "")
  return()
endif()
set(HWLIMITS_TRACING_SUMMARY "with ${needs}" CACHE INTERNAL "")
hwlimits_layer(tracing TIMED
  SOURCES code.cpp emulator.cpp evidence.cpp glance.cpp retrace.cpp spots.cpp tracer.cpp ${decoder} linux/symbols.cpp
  USES judge machine
  LINK ${decoding} PkgConfig::libdw)
target_include_directories(hwlimits_tracing SYSTEM PRIVATE ${BOOST_INCLUDE})
