hwlimits_layer(support SHARED ALL_SOURCES
  LINK CLI11::CLI11 PkgConfig::utf8proc)
set_source_files_properties(pattern.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(hwlimits_support SYSTEM PRIVATE ${BOOST_INCLUDE})
