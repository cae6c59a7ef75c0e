cmake_minimum_required(VERSION 3.21)

# The version stands once, in pyproject.toml.
file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(rushlight VERSION ${version} LANGUAGES CXX)

option(RUSHLIGHT_PYTHON "Build the Python module" OFF)
option(RUSHLIGHT_OPENCL "Build the OpenCL path, if Khronos's headers are found" ON)
option(RUSHLIGHT_WIDE_KERNELS "On x86, build the kernels for AVX2 and AVX-512 too" ON)
option(RUSHLIGHT_TESTS "Build the C++ tests" OFF)
option(RUSHLIGHT_INSTALL "Install the C++ library" ${PROJECT_IS_TOP_LEVEL})
set(RUSHLIGHT_SANITIZE "" CACHE STRING "The sanitizers to build with, such as address,undefined")
option(RUSHLIGHT_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${RUSHLIGHT_WERROR}>:-Werror>)

if(RUSHLIGHT_SANITIZE)
  add_compile_options(-fsanitize=${RUSHLIGHT_SANITIZE} -fno-sanitize-recover=all -g1)
  add_compile_options(-Wno-error)  # sanitizers cause false warnings
  add_link_options(-fsanitize=${RUSHLIGHT_SANITIZE})
endif()

include(cmake/Dependencies.cmake)
include(cmake/Unity.cmake)
add_subdirectory(cpp)

if(RUSHLIGHT_INSTALL)
  include(cmake/Install.cmake)
endif()

if(RUSHLIGHT_PYTHON)
  add_subdirectory(python/bindings)
endif()

if(RUSHLIGHT_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
