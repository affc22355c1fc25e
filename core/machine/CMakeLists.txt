if(WIN32)
  set(system_libraries cfgmgr32 ntdll powrprof)
else()
  pkg_check_modules(liburing REQUIRED IMPORTED_TARGET liburing)
  set(system_libraries PkgConfig::liburing ${CMAKE_DL_LIBS})
endif()

hwlimits_layer(machine SHARED TIMED ALL_SOURCES
  USES result
  LINK PkgConfig::hwloc ${system_libraries})
hwlimits_embed_text(machine designs.csv)
target_include_directories(hwlimits_machine SYSTEM PRIVATE ${BOOST_INCLUDE})
