# What an install holds beside the programs, and the Debian package.
install(DIRECTORY reports/hwlimits DESTINATION share/hwlimits PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/hwlimits)
install(DIRECTORY examples DESTINATION share/doc/hwlimits USE_SOURCE_PERMISSIONS OPTIONAL PATTERN __pycache__ EXCLUDE)
install(FILES README.md LICENSE DESTINATION share/doc/hwlimits)

install(FILES cmake/modulefile DESTINATION share/modulefiles/hwlimits RENAME ${PROJECT_VERSION})

include(CMakePackageConfigHelpers)
write_basic_package_version_file(hwlimitsConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/hwlimitsConfig.cmake ${PROJECT_BINARY_DIR}/hwlimitsConfigVersion.cmake DESTINATION lib/cmake/hwlimits)
# A bundle's harness is built against libraries whose headers the user does not have.
if(NOT HWLIMITS_PORTABLE)
  install(FILES cmake/hwlimitsHarness.cmake DESTINATION lib/cmake/hwlimits)
  install(TARGETS hwlimits_main DESTINATION ${HWLIMITS_LIBRARIES})
  install(DIRECTORY core/support core/result core/analysis core/machine benches/protocol benches/device benches/harness
          DESTINATION include/hwlimits FILES_MATCHING PATTERN *.hpp REGEX "/(cuda|hip|opencl|runtime|windows)$" EXCLUDE)
endif()

# The program writes these itself, so a cross build goes without.
function(hwlimits_manual kind file)
  get_filename_component(folder ${file} DIRECTORY)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/${file} DEPENDS hwlimits VERBATIM
                     COMMAND hwlimits write-manual ${kind} ${PROJECT_BINARY_DIR}/${file})
  add_custom_target(hwlimits_${kind} ALL DEPENDS ${PROJECT_BINARY_DIR}/${file})
  install(FILES ${PROJECT_BINARY_DIR}/${file} DESTINATION ${folder})
endfunction()
find_program(HELP2MAN help2man)
if(NOT CMAKE_CROSSCOMPILING)
  hwlimits_manual(bash share/bash-completion/completions/hwlimits)
  if(HELP2MAN)
    hwlimits_manual(man share/man/man1/hwlimits.1)
  else()
    message(STATUS "No man page: help2man is not installed")
  endif()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The hwlimits authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Microbenchmarks of caches, memory, disks, GPUs and MPI, with rooflines,
minimum specs, cluster acceptance and comparisons.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libpfm4, python3, python3-matplotlib")
if(MPI_CXX_FOUND)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openmpi-bin")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "slurm-client")
include(CPack)
