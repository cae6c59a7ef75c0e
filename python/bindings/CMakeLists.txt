find_package(Python 3.14 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3.1...<3.2 CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
# Link-time optimisation would double the build's length, and the kernels gain nothing from it.
pybind11_add_module(_core NO_EXTRAS ${sources})
set_target_properties(_core PROPERTIES UNITY_BUILD ON)
rushlight_group_sources(_core ${sources})
target_include_directories(_core PRIVATE ..)
target_compile_definitions(_core PRIVATE RUSHLIGHT_OWN_CODE RUSHLIGHT_VERSION="${PROJECT_VERSION}")
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:$<IF:$<BOOL:${RUSHLIGHT_SANITIZE}>,-O0,-O1>>)
target_link_libraries(_core PRIVATE rushlight::rushlight)
install(TARGETS _core DESTINATION rushlight)
