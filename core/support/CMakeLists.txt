hwlimits_layer(support SHARED
  SOURCES command_line.cpp hostlist.cpp pairings.cpp quantity_read.cpp text.cpp unicode.cpp units.cpp
  LINK CLI11::CLI11 PkgConfig::utf8proc)
target_include_directories(hwlimits_support SYSTEM PRIVATE ${BOOST_INCLUDE})
