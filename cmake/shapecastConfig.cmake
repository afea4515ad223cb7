include("${CMAKE_CURRENT_LIST_DIR}/ShapecastDependencies.cmake")
shapecast_find_dependencies(shapecast_NOT_FOUND_MESSAGE)
if(shapecast_NOT_FOUND_MESSAGE)
  set(shapecast_FOUND FALSE)
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/shapecastTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ShapecastCompileFail.cmake")
