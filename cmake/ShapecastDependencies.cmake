# Defines the target shapecast::dependencies, or sets `out_problem` to a message that says what to install.
#
# This looks for headers, not packages: Debian's xsimd package links xtl, and no one version request matches 8 to 13.
# Targets that the enclosing project already has (Boost::hana, xsimd) come first.
function(shapecast_find_dependencies out_problem)
  set(${out_problem} "" PARENT_SCOPE)
  if(TARGET shapecast::dependencies)
    return()
  endif()
  set(problem "")
  set(targets "")
  set(directories "")

  if(TARGET Boost::hana)
    list(APPEND targets Boost::hana)
  else()
    find_path(SHAPECAST_HANA_INCLUDE_DIR boost/hana.hpp
      HINTS ${Boost_INCLUDE_DIRS} ${Boost_ROOT} ${BOOST_ROOT} ENV BOOST_ROOT
      PATH_SUFFIXES include DOC "The folder that holds boost/hana.hpp")
    list(APPEND directories "${SHAPECAST_HANA_INCLUDE_DIR}")
    if(NOT EXISTS "${SHAPECAST_HANA_INCLUDE_DIR}/boost/hana.hpp")
      string(APPEND problem "shapecast needs the Boost.Hana headers. Install libboost-dev (Debian, Ubuntu), "
        "boost-devel (Fedora) or boost (Arch, Homebrew), or set SHAPECAST_HANA_INCLUDE_DIR.\n")
    endif()
  endif()

  if(TARGET xsimd)
    list(APPEND targets xsimd)
  else()
    find_path(SHAPECAST_XSIMD_INCLUDE_DIR xsimd/xsimd.hpp
      HINTS ${xsimd_ROOT} PATH_SUFFIXES include DOC "The folder that holds xsimd/xsimd.hpp")
    list(APPEND directories "${SHAPECAST_XSIMD_INCLUDE_DIR}")
    set(config "${SHAPECAST_XSIMD_INCLUDE_DIR}/xsimd/config/xsimd_config.hpp")
    if(EXISTS "${config}")
      file(STRINGS "${config}" defines REGEX "^#define XSIMD_VERSION_M(AJ|IN)OR ")
      string(REGEX MATCHALL "[0-9]+" version "${defines}")
      list(JOIN version "." version)
      if(version VERSION_LESS 8.1)
        string(APPEND problem "shapecast needs xsimd 8.1 or later, but ${SHAPECAST_XSIMD_INCLUDE_DIR} has ${version}. "
          "Install a later one and set SHAPECAST_XSIMD_INCLUDE_DIR.\n")
      endif()
    else()
      string(APPEND problem "shapecast needs xsimd 8.1 or later. Install libxsimd-dev (Debian, Ubuntu), "
        "xsimd-devel (Fedora) or xsimd (Arch, Homebrew), or set SHAPECAST_XSIMD_INCLUDE_DIR.\n")
    endif()
  endif()

  if(problem)
    set(${out_problem} "${problem}" PARENT_SCOPE)
    return()
  endif()
  add_library(shapecast::dependencies INTERFACE IMPORTED GLOBAL)
  set_target_properties(shapecast::dependencies PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${directories}"
    INTERFACE_SYSTEM_INCLUDE_DIRECTORIES "${directories}"
    INTERFACE_LINK_LIBRARIES "${targets}")
endfunction()
