include("${PROJECT_SOURCE_DIR}/cmake/Samples.cmake")

file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" *.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
if(SHAPECAST_BUILD_EXAMPLES)
  foreach(page IN LISTS pages)
    add_sample_tests("${page}")
  endforeach()
endif()

# The wording of errors changes between compilers and their versions.
set(gallery "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\." AND NOT CMAKE_CROSSCOMPILING)
  list(APPEND gallery "-DOUTPUTS=${PROJECT_BINARY_DIR}/compile_fail/output")
endif()
add_test(NAME docs.gallery COMMAND ${gallery} -P "${PROJECT_SOURCE_DIR}/cmake/Gallery.cmake")
set_tests_properties(docs.gallery PROPERTIES LABELS compile_fail FIXTURES_REQUIRED compile_fail_output)
add_custom_target(update_gallery COMMAND ${gallery} -DUPDATE=ON -P "${PROJECT_SOURCE_DIR}/cmake/Gallery.cmake" VERBATIM)
