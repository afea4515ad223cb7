# Writes the commit and COMPILER into the header OUTPUT, which is left alone if nothing changed.
execute_process(COMMAND git describe --always --dirty WORKING_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}"
  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(commit STREQUAL "")
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT "${OUTPUT}" @ONLY CONTENT [[
#pragma once
namespace bench {
inline constexpr const char* commit = "@commit@";
inline constexpr const char* compiler = "@COMPILER@";
}  // namespace bench
]])
