# Builds and runs a project that takes shapecast_add_dispatch_library from the installed package.
cmake_minimum_required(VERSION 3.21...3.25)

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

unset(ENV{SHAPECAST_MAX_ARCH})
file(REMOVE_RECURSE "${WORK}")
run("${CMAKE_COMMAND}" --install "${BUILD}" --prefix "${WORK}/prefix" OUTPUT_QUIET)
run("${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_LIST_DIR}" -B "${WORK}/a build" -G "${GENERATOR}" -DCMAKE_BUILD_TYPE=Release
    "-DCMAKE_CXX_COMPILER=${COMPILER}" "-DCMAKE_PREFIX_PATH=${WORK}/prefix" "-DSHAPECAST_HANA_INCLUDE_DIR=${HANA}"
    "-DSHAPECAST_XSIMD_INCLUDE_DIR=${XSIMD}")
run("${CMAKE_COMMAND}" --build "${WORK}/a build")
run("${WORK}/a build/app")
