cmake_minimum_required(VERSION 3.21...3.25)
if(NOT TARGET shapecast::shapecast)
  project(nbody LANGUAGES CXX)
  find_package(shapecast REQUIRED)
  enable_testing()
endif()

add_executable(nbody main.cpp)
target_link_libraries(nbody PRIVATE shapecast::shapecast)

add_test(NAME examples.nbody COMMAND nbody)
set_tests_properties(examples.nbody PROPERTIES LABELS examples)
