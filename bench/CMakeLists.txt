find_package(benchmark QUIET)
find_path(SHAPECAST_EIGEN_INCLUDE_DIR Eigen/Core PATH_SUFFIXES eigen3 DOC "The folder that holds Eigen/Core")
find_path(SHAPECAST_XTENSOR_INCLUDE_DIR NAMES xtensor/xtensor.hpp xtensor/containers/xtensor.hpp
  DOC "The folder that holds xtensor/")
if(NOT benchmark_FOUND OR NOT SHAPECAST_EIGEN_INCLUDE_DIR OR NOT SHAPECAST_XTENSOR_INCLUDE_DIR OR NOT TARGET openblas)
  message(FATAL_ERROR "The benchmarks need Google Benchmark, Eigen, xtensor and OpenBLAS. "
    "On Debian and Ubuntu, install libbenchmark-dev, libeigen3-dev, libxtensor-dev and libopenblas-dev.")
endif()

# The slowest to compile come first.
add_executable(bench xtensor.cpp products.cpp any_shape.cpp static.cpp eigen.cpp hand.cpp main.cpp loop.cpp
  train_step.cpp)
target_link_libraries(bench PRIVATE shapecast::shapecast benchmark::benchmark openblas)
target_include_directories(bench SYSTEM PRIVATE "${SHAPECAST_EIGEN_INCLUDE_DIR}" "${SHAPECAST_XTENSOR_INCLUDE_DIR}")
target_include_directories(bench PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
get_directory_property(flags COMPILE_OPTIONS)
list(FILTER flags EXCLUDE REGEX "^-(W|pedantic)")
string(JOIN " " flags ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} ${flags})
target_compile_definitions(bench PRIVATE XTENSOR_USE_XSIMD "BENCH_FLAGS=\"${flags}\"")

# Written now for clang-tidy, and again by each build, as the commit changes without CMake running.
set(write_build_info "${CMAKE_COMMAND}" "-DCOMPILER=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
  "-DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/build_info.hpp" -P "${CMAKE_CURRENT_SOURCE_DIR}/BuildInfo.cmake")
execute_process(COMMAND ${write_build_info})
add_custom_target(bench_build_info COMMAND ${write_build_info} BYPRODUCTS build_info.hpp
  COMMENT "Noting the commit" VERBATIM)
add_dependencies(bench bench_build_info)

add_test(NAME bench.results_agree COMMAND bench --check)
set_tests_properties(bench.results_agree PROPERTIES LABELS bench)

add_subdirectory(network)
