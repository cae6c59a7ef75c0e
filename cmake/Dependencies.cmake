# Finds Eigen and nlohmann/json: in the active conda environment first, then in the wheels that pip
# installs for a build (their folders are in CMAKE_PREFIX_PATH), then in the system.

list(TRANSFORM CMAKE_PREFIX_PATH APPEND /cmeel.prefix OUTPUT_VARIABLE eigen_wheels)
list(TRANSFORM CMAKE_PREFIX_PATH APPEND /nlohmann_json OUTPUT_VARIABLE json_wheels)

# Eigen's config accepts no version range that spans 3.4 and 5, so the version is checked here.
find_package(Eigen3 REQUIRED NO_MODULE HINTS $ENV{CONDA_PREFIX} ${eigen_wheels})
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "Rushlight needs Eigen 3.4 or later, but ${Eigen3_DIR} has ${Eigen3_VERSION}")
endif()
message(STATUS "Using Eigen ${Eigen3_VERSION} from ${Eigen3_DIR}")

# pip builds in a new temporary folder each time, so a cached path may have gone.
if(NOT EXISTS "${RUSHLIGHT_JSON_INCLUDE_DIR}")
  unset(RUSHLIGHT_JSON_INCLUDE_DIR CACHE)
endif()
find_path(RUSHLIGHT_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED
          HINTS $ENV{CONDA_PREFIX} ${json_wheels} PATH_SUFFIXES include)

# Only the headers: the loader is opened at run time.
find_path(RUSHLIGHT_OPENCL_INCLUDE_DIR CL/cl.h HINTS $ENV{CONDA_PREFIX} PATH_SUFFIXES include)
if(RUSHLIGHT_OPENCL AND NOT RUSHLIGHT_OPENCL_INCLUDE_DIR)
  message(STATUS "Building without OpenCL, whose headers (CL/cl.h) were not found")
endif()

find_package(Threads REQUIRED)
