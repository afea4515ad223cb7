# Runs COMMAND, and checks both its exit STATUS and its output, as CTest alone checks only one.
execute_process(COMMAND ${COMMAND} RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
message(NOTICE "${output}")
if(NOT status STREQUAL STATUS)
  message(FATAL_ERROR "The status is ${status}, not ${STATUS}.")
elseif(NOT output MATCHES "${PATTERN}")
  message(FATAL_ERROR "The output does not match ${PATTERN}")
endif()
