if(WIN32)
  add_executable(puppet ${CMAKE_CURRENT_LIST_DIR}/puppet.cpp ${HWLIMITS_PROGRAM_RESOURCES})
  target_link_libraries(puppet PRIVATE hwlimits_machine)
  hwlimits_compile_as(untimed puppet)

  add_executable(windows-kinds ${CMAKE_CURRENT_LIST_DIR}/kinds.cpp)
  target_compile_options(windows-kinds PRIVATE -O2 -gdwarf-4)

  # Wine has no PCI tree and no power plan. The tests put these before its own libraries.
  foreach(name cfgmgr32 powrprof)
    add_library(fake-${name} MODULE ${CMAKE_CURRENT_LIST_DIR}/fake_${name}.cpp)
    target_link_options(fake-${name} PRIVATE -static)
    set_target_properties(fake-${name} PROPERTIES OUTPUT_NAME ${name} PREFIX ""
                                                  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  endforeach()
  return()
endif()

# A build for Linux compiles the Windows layer too, so that it cannot rot. That needs only headers, and Linux's serve.
find_program(MINGW x86_64-w64-mingw32-g++-posix)
if(NOT MINGW)
  return()
endif()
set(headers ${CMAKE_CURRENT_BINARY_DIR}/windows/include)
file(MAKE_DIRECTORY ${headers})
foreach(name boost fmt gtest nlohmann hwloc.h hwloc)
  file(CREATE_LINK /usr/include/${name} ${headers}/${name} SYMBOLIC)
endforeach()
# Debian keeps hwloc's configuration apart.
file(MAKE_DIRECTORY ${headers}/configured)
file(CREATE_LINK /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}/hwloc ${headers}/configured/hwloc SYMBOLIC)
set(flags -std=c++20 -Wall -Wextra $<IF:$<BOOL:${HWLIMITS_WERROR}>,-Werror,-Wno-error> -DNOMINMAX -isystem${headers}
          -isystem${headers}/configured -I${PROJECT_BINARY_DIR}/core/machine/embedded)
foreach(layer support result machine cli device inputs outputs judge formats privacy analysis protocol render report runner tracing)
  list(APPEND flags -I${PROJECT_BINARY_DIR}/include/${layer})
endforeach()
# For scripts/lint.
list(JOIN flags "\n" lines)
file(GENERATE OUTPUT windows/flags.txt CONTENT "${lines}\n")

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/machine/*.cpp
     ${PROJECT_SOURCE_DIR}/core/machine/windows/*.cpp ${PROJECT_SOURCE_DIR}/tool/checker/windows/*.cpp)
list(TRANSFORM sources REPLACE ".+" "#include \"\\0\"")
list(JOIN sources "\n" includes)
set(whole ${CMAKE_CURRENT_BINARY_DIR}/windows/layer)
file(CONFIGURE OUTPUT ${whole}.cpp CONTENT "@includes@\n" @ONLY)
add_custom_command(OUTPUT ${whole}.obj DEPENDS ${whole}.cpp DEPFILE ${whole}.d VERBATIM
                   COMMAND ${MINGW} ${flags} -Wa,-mbig-obj -MD -MF ${whole}.d -c ${whole}.cpp -o ${whole}.obj)
add_custom_target(windows_layer ALL DEPENDS ${whole}.obj)
