# Passes if PROGRAM, given MISTAKE, prints MESSAGE and aborts.
execute_process(COMMAND sh -c "ulimit -c 0 && exec \"$@\"" sh ${EMULATOR} "${PROGRAM}" ${MISTAKE}
  RESULT_VARIABLE status ERROR_VARIABLE errors)
if(NOT status MATCHES "[Aa]bort" OR NOT errors MATCHES "shapecast: ${MESSAGE}")
  message(FATAL_ERROR "Expected '${MESSAGE}' and an abort, but got '${status}' and:\n${errors}")
endif()
