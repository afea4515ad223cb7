# Runs one SAMPLE of PROGRAM. If the file EXPECTED exists, the sample must print just that.
cmake_minimum_required(VERSION 3.21...3.25)

execute_process(COMMAND ${EMULATOR} "${PROGRAM}" ${SAMPLE} RESULT_VARIABLE status OUTPUT_VARIABLE printed)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "The sample failed: ${status}")
endif()
if(EXISTS "${EXPECTED}")
  file(READ "${EXPECTED}" expected)
  # A page cannot show spaces at the end of a line, or whether the last line ends.
  foreach(text printed expected)
    string(REGEX REPLACE " +\n" "\n" ${text} "${${text}}\n")
    string(REGEX REPLACE "\n+$" "" ${text} "${${text}}")
  endforeach()
  if(NOT printed STREQUAL expected)
    message(NOTICE "The page says:\n${expected}\nThe sample prints:\n${printed}")
    message(FATAL_ERROR "The output differs.")
  endif()
endif()
