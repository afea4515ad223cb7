include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/shapecast")
write_basic_package_version_file(shapecastConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/shapecast DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS shapecast EXPORT shapecastTargets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT shapecastTargets NAMESPACE shapecast:: DESTINATION "${package_dir}")
install(
  FILES cmake/shapecastConfig.cmake
        cmake/ShapecastCompileFail.cmake
        cmake/ShapecastCompileFailRunner.cmake
        cmake/ShapecastDependencies.cmake
        cmake/ShapecastDispatch.cmake
        cmake/ShapecastDispatch.cpp.in
        cmake/ShapecastDispatchRunner.cmake
        cmake/ShapecastLines.cmake
        "${PROJECT_BINARY_DIR}/shapecastConfigVersion.cmake"
  DESTINATION "${package_dir}")
