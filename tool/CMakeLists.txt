# Each layer may use only those above it.
add_subdirectory(judge)
add_subdirectory(importers)
add_subdirectory(cli)
