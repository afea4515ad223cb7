# Defines the target ginac, if GiNaC is installed. Only an example, a test and a benchmark use it.
find_path(SHAPECAST_GINAC_INCLUDE_DIR ginac/ginac.h DOC "The folder that holds ginac/ginac.h")
find_library(SHAPECAST_GINAC_LIBRARY ginac DOC "The GiNaC library")
find_library(SHAPECAST_CLN_LIBRARY cln DOC "The CLN library, which GiNaC needs")

# The packaged library is built for this machine and for libstdc++.
if(SHAPECAST_GINAC_INCLUDE_DIR AND SHAPECAST_GINAC_LIBRARY AND SHAPECAST_CLN_LIBRARY AND NOT CMAKE_CROSSCOMPILING
   AND NOT CMAKE_CXX_FLAGS MATCHES "-stdlib=libc\\+\\+" AND NOT TARGET ginac)
  add_library(ginac INTERFACE IMPORTED)
  target_include_directories(ginac INTERFACE "${SHAPECAST_GINAC_INCLUDE_DIR}")
  target_link_libraries(ginac INTERFACE "${SHAPECAST_GINAC_LIBRARY}" "${SHAPECAST_CLN_LIBRARY}")
endif()

# The ENVIRONMENT of a test that links it.
set(ginac_environment "LSAN_OPTIONS=suppressions='${CMAKE_CURRENT_LIST_DIR}/cln.supp'")
