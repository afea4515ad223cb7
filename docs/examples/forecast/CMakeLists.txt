cmake_minimum_required(VERSION 3.21...3.25)
if(NOT TARGET shapecast::shapecast)
  project(forecast LANGUAGES CXX)
  find_package(shapecast REQUIRED)
  enable_testing()
endif()

add_executable(forecast main.cpp)
target_link_libraries(forecast PRIVATE shapecast::shapecast)

add_test(NAME examples.forecast COMMAND forecast)
set_tests_properties(examples.forecast PROPERTIES LABELS examples)
