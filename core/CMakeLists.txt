# Each layer may use only those above it.
add_subdirectory(support)
add_subdirectory(result)
add_subdirectory(analysis)
add_subdirectory(machine)
