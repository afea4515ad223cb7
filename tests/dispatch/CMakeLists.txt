include("${PROJECT_SOURCE_DIR}/cmake/ShapecastDispatch.cmake")
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" OR NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" OR CMAKE_CROSSCOMPILING
   OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  message(STATUS "This build will not test shapecast_add_dispatch_library")
  return()
endif()

add_library(dispatch_caller STATIC caller.cpp)
target_link_libraries(dispatch_caller PRIVATE shapecast::shapecast)
target_compile_options(dispatch_caller PRIVATE -march=x86-64 -O0)
if(SHAPECAST_LINT)
  target_sources(dispatch_caller PRIVATE kernels.cpp)
  return()
endif()

# Unoptimised, every inline function is a symbol that the linker could merge.
set(architectures x86-64-v3)
if(SHAPECAST_LONG_TESTS)
  list(APPEND architectures x86-64-v2 x86-64-v4)
endif()
shapecast_add_dispatch_library(kernels kernels.cpp ARCHITECTURES ${architectures} OPTIONS -O0)

# The library comes before its caller, which is the order in which its copies would win.
file(CONFIGURE OUTPUT first.cpp CONTENT "const char* kernels_architecture();\nauto* pulls_in = kernels_architecture;\n")
add_executable(dispatch_safe "${CMAKE_CURRENT_BINARY_DIR}/first.cpp")
target_link_libraries(dispatch_safe PRIVATE kernels dispatch_caller)

function(expect_level name pattern)
  add_test(NAME dispatch.${name} COMMAND ${ARGN})
  set_tests_properties(dispatch.${name} PROPERTIES LABELS unit PASS_REGULAR_EXPRESSION "${pattern}")
endfunction()

set(program $<TARGET_FILE:dispatch_safe>)
set(limited "${CMAKE_COMMAND}" -E env)
expect_level(this_cpu "ran x86-64" ${program})
expect_level(limited "ran x86-64\\." ${limited} SHAPECAST_MAX_ARCH=x86-64 ${program})
expect_level(unknown_limit "ignoring SHAPECAST_MAX_ARCH=avx.*ran x86-64" ${limited} SHAPECAST_MAX_ARCH=avx ${program})

find_program(SHAPECAST_QEMU_X86_64 qemu-x86_64 DOC "Runs the dispatch tests on old processors")
if(SHAPECAST_QEMU_X86_64)
  expect_level(core2 "ran x86-64\\." "${SHAPECAST_QEMU_X86_64}" -cpu core2duo ${program})
  expect_level(sandy_bridge "ran x86-64(-v2)?\\." "${SHAPECAST_QEMU_X86_64}" -cpu SandyBridge ${program})

  # The same objects, linked in the ordinary way, show that the test can fail.
  file(CONFIGURE OUTPUT plain.cpp CONTENT "const char* kernels_architecture() { return \"x86-64-v3\"; }\n")
  add_executable(dispatch_unsafe "${CMAKE_CURRENT_BINARY_DIR}/plain.cpp" $<TARGET_OBJECTS:kernels.x86-64-v3>)
  target_link_libraries(dispatch_unsafe PRIVATE dispatch_caller)
  expect_level(ordinary_link_fails "Illegal instruction" sh -c "ulimit -c 0 && \"$0\" -cpu core2duo \"$1\" || true"
    "${SHAPECAST_QEMU_X86_64}" $<TARGET_FILE:dispatch_unsafe>)
else()
  message(STATUS "qemu-x86_64 was not found, so dispatch will not be tested on an old processor")
endif()

if(SHAPECAST_INSTALL)
  add_test(NAME package.dispatch
    COMMAND "${CMAKE_COMMAND}" "-DBUILD=${PROJECT_BINARY_DIR}" "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/package"
            "-DGENERATOR=${CMAKE_GENERATOR}" "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DHANA=${SHAPECAST_HANA_INCLUDE_DIR}"
            "-DXSIMD=${SHAPECAST_XSIMD_INCLUDE_DIR}" -P "${CMAKE_CURRENT_SOURCE_DIR}/package/run.cmake")
  set_tests_properties(package.dispatch PROPERTIES LABELS package)
endif()
