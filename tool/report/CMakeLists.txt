hwlimits_layer(report ALL_SOURCES
  USES outputs render)
target_include_directories(hwlimits_report SYSTEM PRIVATE ${BOOST_INCLUDE})
hwlimits_embed_text(report catalogue.html)
hwlimits_embed_text(report script.js)
