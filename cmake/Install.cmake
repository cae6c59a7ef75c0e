# Installs the library, its headers and its CMake package. In a wheel they lie inside the Python
# package, where rushlight.cmake_dir() finds them.

if(SKBUILD)
  set(CMAKE_INSTALL_LIBDIR rushlight/lib)
  set(CMAKE_INSTALL_INCLUDEDIR rushlight/include)
else()
  include(GNUInstallDirs)
endif()
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/rushlight)

install(TARGETS rushlight EXPORT rushlightTargets
        ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY cpp/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT rushlightTargets NAMESPACE rushlight:: DESTINATION ${package_dir})

include(CMakePackageConfigHelpers)
write_basic_package_version_file(rushlightConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/rushlightConfig.cmake ${PROJECT_BINARY_DIR}/rushlightConfigVersion.cmake
        DESTINATION ${package_dir})
