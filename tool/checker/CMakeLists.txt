# This is the program that a customer on Windows double-clicks.
add_executable(check windows/main.cpp ${HWLIMITS_PROGRAM_RESOURCES})
target_link_options(check PRIVATE -static)
set_target_properties(check PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS check DESTINATION .)
