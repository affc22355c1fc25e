# What differs in a build for Windows. MinGW.cmake is its toolchain file.
enable_language(RC)
# Windows finds a program's libraries only beside it.
set(HWLIMITS_LIBRARIES bin)
set(HWLIMITS_MPI OFF CACHE STRING "")
set(HWLIMITS_HIP OFF CACHE STRING "")
# A large batch of files has more sections than a plain object file can count.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbig-obj>)
add_compile_definitions(NOMINMAX UTF8PROC_STATIC BENCHMARK_STATIC_DEFINE ZYCORE_STATIC_BUILD ZYDIS_STATIC_BUILD)
# scripts/windows-libraries says what is mended there.
include_directories(BEFORE SYSTEM ${HWLIMITS_WINDOWS_LIBRARIES}/mended)
# As much stack as Linux gives.
add_link_options(-Wl,--stack,8388608)

# Every program needs the manifest, and a static library would not bring it in.
set(HWLIMITS_MANIFEST ${PROJECT_SOURCE_DIR}/core/machine/windows/program.rc)
add_library(hwlimits_manifest OBJECT ${HWLIMITS_MANIFEST})
set_target_properties(hwlimits_manifest PROPERTIES COMPILE_OPTIONS "")
set_source_files_properties(${HWLIMITS_MANIFEST} PROPERTIES OBJECT_DEPENDS ${PROJECT_SOURCE_DIR}/core/machine/windows/program.manifest)
set(HWLIMITS_PROGRAM_RESOURCES $<TARGET_OBJECTS:hwlimits_manifest>)

# The programs share one C++ runtime, so that an exception can pass from one library to another.
foreach(library libgcc_s_seh-1.dll libstdc++-6.dll libwinpthread-1.dll)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library} OUTPUT_VARIABLE file
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(copy ${PROJECT_BINARY_DIR}/bin/${library})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  execute_process(COMMAND ${CMAKE_STRIP} -o ${copy} ${file} COMMAND_ERROR_IS_FATAL ANY)
  install(PROGRAMS ${copy} DESTINATION bin)
endforeach()

# OpenCL.dll comes with the GPU's driver. Linking needs only the names of its functions.
function(hwlimits_find_opencl_dll)
  find_file(OPENCL_HEADER CL/cl.h)
  if(NOT OPENCL_HEADER)
    return()
  endif()
  file(STRINGS ${OPENCL_HEADER} lines REGEX "^cl[A-Za-z0-9]+\\(")
  string(REGEX MATCHALL "(^|;)cl[A-Z][A-Za-z0-9]+" names "${lines}")
  list(JOIN names "\n" names)
  file(CONFIGURE OUTPUT OpenCL.def CONTENT "LIBRARY OpenCL.dll\nEXPORTS\n@names@\n" @ONLY)
  execute_process(COMMAND ${CMAKE_DLLTOOL} -d OpenCL.def -l libOpenCL.a WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
                  COMMAND_ERROR_IS_FATAL ANY)
  set(OpenCL_LIBRARY ${PROJECT_BINARY_DIR}/libOpenCL.a CACHE FILEPATH "")
endfunction()
hwlimits_find_opencl_dll()
