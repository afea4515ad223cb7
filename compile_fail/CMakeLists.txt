file(GLOB cases CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS cases)
  cmake_path(GET source STEM name)
  # These define a macro before their include.
  set(precompile PRECOMPILE shapecast/shapecast.hpp)
  if(name MATCHES "^silent_double")
    set(precompile "")
  endif()
  shapecast_add_compile_fail_test(compile_fail.${name} "${source}"
    ${precompile} MAX_LINES 12 MAX_BYTES 1500 OUTPUT output/${name}.txt)
  # The gallery in the docs reads these outputs.
  set_tests_properties(compile_fail.${name} PROPERTIES FIXTURES_SETUP compile_fail_output)
endforeach()
