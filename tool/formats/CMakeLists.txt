hwlimits_layer(formats ALL_SOURCES
  USES judge)
# With toml++'s headers alone, a bundle needs one library less.
target_include_directories(hwlimits_formats SYSTEM PRIVATE ${TOML_INCLUDE})
# Under NDEBUG it would assume what it asserts.
set_source_files_properties(spec_read.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON
                                                     COMPILE_OPTIONS -UNDEBUG)
