# Also defines cuda_for_tests, which the samples and the examples link: the shim, or else a real device.
option(SHAPECAST_CUDA_ON_DEVICE "Run the tests of CUDA on a GPU, and not on the host under a shim" OFF)
if(NOT TARGET cuda_headers)
  return()
endif()

set(sources elementwise_test.cpp gradient_test.cpp products_test.cpp random_test.cpp reductions_test.cpp
  tensor_test.cpp views_test.cpp)
set(libraries "")
if(TARGET interop_dlpack)
  list(APPEND sources dlpack_test.cpp)
  list(APPEND libraries interop_dlpack)
endif()

if(SHAPECAST_CUDA_ON_DEVICE)
  add_library(cuda_for_tests INTERFACE)
  target_link_libraries(cuda_for_tests INTERFACE shapecast::cuda)
else()
  list(APPEND sources cache_test.cpp kernels_test.cpp)
  add_library(cuda_for_tests STATIC shim/kernels.cpp shim/products.cpp shim/runtime.cpp)
  target_include_directories(cuda_for_tests PRIVATE ..)
  target_compile_definitions(cuda_for_tests PRIVATE "SHIM_COMPILER=\"${CMAKE_CXX_COMPILER}\""
    "SHIM_SOURCE_DIR=\"${CMAKE_CURRENT_SOURCE_DIR}/shim\"" "SHIM_BINARY_DIR=\"${CMAKE_CURRENT_BINARY_DIR}\"")
  target_compile_options(cuda_for_tests PRIVATE -O2 -fno-sanitize=all)  # it switches stacks
  target_link_libraries(cuda_for_tests PUBLIC shapecast::shapecast cuda_headers
    PRIVATE "${SHAPECAST_CUDA_nvrtc_LIBRARY}" "${SHAPECAST_CUDA_cublasLt_LIBRARY}" ${CMAKE_DL_LIBS})
  foreach(function CreateProgram CompileProgram GetCUBINSize GetCUBIN)
    target_link_options(cuda_for_tests INTERFACE LINKER:--wrap=nvrtc${function})
  endforeach()
endif()

if(SHAPECAST_JOIN_TESTS AND NOT SHAPECAST_LINT)
  join_sources(sources "${CMAKE_CURRENT_BINARY_DIR}/joined.cpp" ${sources})
endif()
add_unit_test(cuda ${sources} LIBRARIES cuda_for_tests ${libraries} NO_PCH)
target_compile_options(test_cuda PRIVATE -O0 -Wno-psabi)
if(NOT SHAPECAST_CUDA_ON_DEVICE)
  target_link_options(test_cuda PRIVATE LINKER:--wrap=_Znwm)  # operator new, which cache_test.cpp counts
endif()

shapecast_add_compile_fail_test(compile_fail.cuda_mixed_operands "${CMAKE_CURRENT_SOURCE_DIR}/mixed_operands.cpp"
  LIBRARIES cuda_headers MAX_LINES 12 MAX_BYTES 1500)
