# What an install holds beside the programs, and the Debian package.
install(DIRECTORY reports/hwlimits_report DESTINATION share/hwlimits PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/hwlimits)
install(FILES README.md LICENSE DESTINATION share/doc/hwlimits)

# The program writes these itself, so a cross build goes without.
if(NOT CMAKE_CROSSCOMPILING)
  foreach(pair "man;share/man/man1/hwlimits.1" "bash;share/bash-completion/completions/hwlimits")
    list(GET pair 0 kind)
    list(GET pair 1 file)
    get_filename_component(folder ${file} DIRECTORY)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
    add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/${file} DEPENDS hwlimits VERBATIM
                       COMMAND hwlimits write-manual ${kind} ${PROJECT_BINARY_DIR}/${file})
    add_custom_target(hwlimits_${kind} ALL DEPENDS ${PROJECT_BINARY_DIR}/${file})
    install(FILES ${PROJECT_BINARY_DIR}/${file} DESTINATION ${folder})
  endforeach()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The hwlimits authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Microbenchmarks of caches, memory, disks, GPUs and MPI, with rooflines,
minimum specs, cluster acceptance and comparisons.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "python3, python3-jinja2, python3-matplotlib")
if(MPI_CXX_FOUND)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openmpi-bin")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "slurm-client")
include(CPack)
