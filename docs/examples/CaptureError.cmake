# Compiles mistake.cpp, and writes the first line of its error into the source file OUTPUT.
set(ENV{LC_ALL} C)
list(TRANSFORM INCLUDES PREPEND -I)
separate_arguments(FLAGS NATIVE_COMMAND "${FLAGS}")
execute_process(COMMAND "${COMPILER}" ${FLAGS} ${INCLUDES} -fdiagnostics-color=never -fsyntax-only -DMISTAKE mistake.cpp
  WORKING_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}" OUTPUT_VARIABLE output ERROR_VARIABLE output)
if(NOT output MATCHES "mistake\\.cpp:[0-9:]+ error: [^\n]*cannot_broadcast[^\n]*")
  message(FATAL_ERROR "mistake.cpp did not fail as it should:\n${output}")
endif()
file(WRITE "${OUTPUT}" "extern const char* const compile_error = R\"text(${CMAKE_MATCH_0})text\";\n")
