# A project of its own: copy this folder anywhere. docs/embedding.md shows the three ways to build it.
cmake_minimum_required(VERSION 3.21)
set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")
project(embed LANGUAGES CXX)

set(RUSHLIGHT_SOURCE_DIR "" CACHE PATH "A clone of Rushlight to build, instead of an installed one")
if(RUSHLIGHT_SOURCE_DIR)
  add_subdirectory(${RUSHLIGHT_SOURCE_DIR} rushlight)
else()
  find_package(rushlight 0.1 REQUIRED)
endif()

foreach(program predict stream train)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE rushlight::rushlight)
endforeach()
