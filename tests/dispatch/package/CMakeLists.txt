cmake_minimum_required(VERSION 3.21)
project(dispatch_consumer LANGUAGES CXX)

find_package(shapecast REQUIRED)
shapecast_add_dispatch_library(widths width.cpp)
add_executable(app app.cpp)
target_link_libraries(app PRIVATE widths)
