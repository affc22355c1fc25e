# For find_package(hwlimits). docs/programs.md shows its use. The component "harness" is for building a benchmark.
get_filename_component(hwlimits_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET hwlimits::hwlimits)
  add_executable(hwlimits::hwlimits IMPORTED GLOBAL)
  set_target_properties(hwlimits::hwlimits PROPERTIES IMPORTED_LOCATION "${hwlimits_PREFIX}/bin/hwlimits")
endif()

# hwlimits_get(VARIABLE RESULT NAME[@PLACE] [DEFAULT value])
#
# Sets the variable to a metric or a fact of a result file, in base units. A result that lacks it is an error, unless
# there is a default. The build is configured again when the file changes.
function(hwlimits_get variable result name)
  cmake_parse_arguments(PARSE_ARGV 3 ARG "" DEFAULT "")
  if(ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "hwlimits_get takes VARIABLE RESULT NAME [DEFAULT value], and not ${ARG_UNPARSED_ARGUMENTS}")
  endif()
  get_filename_component(result "${result}" ABSOLUTE)
  get_target_property(program hwlimits::hwlimits IMPORTED_LOCATION)
  execute_process(COMMAND "${program}" show "--get=${name}" "${result}" RESULT_VARIABLE status OUTPUT_VARIABLE value
                  ERROR_VARIABLE complaint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_STRIP_TRAILING_WHITESPACE)
  if(status EQUAL 3 AND DEFINED ARG_DEFAULT)
    message(STATUS "${complaint}; taking ${ARG_DEFAULT}")
    set(value "${ARG_DEFAULT}")
  elseif(NOT status EQUAL 0)
    message(FATAL_ERROR "hwlimits_get: ${complaint}")
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${result}")
  set(${variable} "${value}" PARENT_SCOPE)
endfunction()

foreach(hwlimits_component IN LISTS hwlimits_FIND_COMPONENTS)
  if(hwlimits_component STREQUAL "harness" AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/hwlimitsHarness.cmake")
    include("${CMAKE_CURRENT_LIST_DIR}/hwlimitsHarness.cmake")
  elseif(hwlimits_FIND_REQUIRED_${hwlimits_component})
    set(hwlimits_FOUND FALSE)
    set(hwlimits_NOT_FOUND_MESSAGE "It has no component ${hwlimits_component}. Only an install from source has the harness.")
  endif()
endforeach()
