cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

if(SOURCE)
  include(FetchContent)
  FetchContent_Declare(shapecast SOURCE_DIR "${SOURCE}")
  FetchContent_MakeAvailable(shapecast)
else()
  find_package(shapecast REQUIRED COMPONENTS ${COMPONENTS})
endif()

add_executable(app app.cpp)
target_link_libraries(app PRIVATE ${LINK})
