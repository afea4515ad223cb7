# Uses shapecast::npz and shapecast::safetensors as another project would, with their libraries and without.
cmake_minimum_required(VERSION 3.21...3.25)

file(REMOVE_RECURSE "${WORK}")
set(configure "${CMAKE_COMMAND}" -G "${GENERATOR}" "-DCMAKE_CXX_COMPILER=${COMPILER}"
  "-DSHAPECAST_HANA_INCLUDE_DIR=${HANA}" "-DSHAPECAST_XSIMD_INCLUDE_DIR=${XSIMD}")
set(present "-DSHAPECAST_ZIP_INCLUDE_DIR=${ZIP}" "-DSHAPECAST_ZIP_LIBRARY=${ZIP_LIBRARY}"
  "-DSHAPECAST_JSON_INCLUDE_DIR=${JSON}")
set(absent "-DSHAPECAST_ZIP_INCLUDE_DIR=${WORK}/nowhere" "-DSHAPECAST_JSON_INCLUDE_DIR=${WORK}/nowhere")

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(expect_advice advice)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE errors)
  string(REGEX REPLACE "[ \n]+" " " unwrapped "${errors}")
  if(status EQUAL 0 OR NOT unwrapped MATCHES "${advice}")
    message(FATAL_ERROR "Configuring should fail with '${advice}', but gave:\n${errors}")
  endif()
endfunction()

# What the installing machine lacks must not matter.
run(${configure} -S "${ROOT}" -B "${WORK}/library" ${absent} -DSHAPECAST_BUILD_TESTS=OFF -DSHAPECAST_BUILD_EXAMPLES=OFF)
run("${CMAKE_COMMAND}" --install "${WORK}/library" --prefix "${WORK}/prefix")

set(fetched ${configure} -S "${CMAKE_CURRENT_LIST_DIR}" -B "${WORK}/fetched" "-DSOURCE=${ROOT}")
set(found ${configure} -S "${CMAKE_CURRENT_LIST_DIR}" -B "${WORK}/found" "-DCMAKE_PREFIX_PATH=${WORK}/prefix")
foreach(way fetched found)
  run(${${way}} ${absent} -DLINK=shapecast::shapecast)
  expect_advice("Install libzip-dev" ${${way}} ${absent} -DLINK=shapecast::npz)
  expect_advice("Install nlohmann-json3-dev" ${${way}} ${absent} -DLINK=shapecast::safetensors)
  file(WRITE "${WORK}/both.cmake" [[set(LINK shapecast::npz shapecast::safetensors CACHE STRING "" FORCE)]])
  run(${${way}} ${present} -C "${WORK}/both.cmake")
  run("${CMAKE_COMMAND}" --build "${WORK}/${way}")
  run("${WORK}/${way}/app")
endforeach()

run(${found} ${present} -DCOMPONENTS=npz -DLINK=shapecast::shapecast)
expect_advice("Install libzip-dev" ${found} ${absent})
expect_advice("no component 'hdf5'" ${found} -DCOMPONENTS=hdf5)
file(REMOVE_RECURSE "${WORK}")
