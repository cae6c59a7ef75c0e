# Defines the target rushlight::rushlight. Eigen and nlohmann/json are compiled in, and not needed.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/rushlightTargets.cmake")
