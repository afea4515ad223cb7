add_executable(bench_transformer main.cpp eigen.cpp)
target_link_libraries(bench_transformer PRIVATE shapecast::shapecast)
target_include_directories(bench_transformer PRIVATE "${PROJECT_SOURCE_DIR}/docs/examples/transformer")
target_include_directories(bench_transformer SYSTEM PRIVATE "${SHAPECAST_EIGEN_INCLUDE_DIR}")

add_test(NAME bench.transformers_agree COMMAND bench_transformer --check)
set_tests_properties(bench.transformers_agree PROPERTIES LABELS bench)
