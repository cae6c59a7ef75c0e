file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB kernel_sources CONFIGURE_DEPENDS src/backend/cpu/kernels/*.cpp)
file(GLOB plain_sources CONFIGURE_DEPENDS src/backend/cpu/plain/*.cpp)
file(GLOB opencl_sources CONFIGURE_DEPENDS src/backend/opencl/*.cpp)
list(REMOVE_ITEM sources ${kernel_sources} ${plain_sources} ${opencl_sources})

add_library(rushlight STATIC ${sources})
add_library(rushlight::rushlight ALIAS rushlight)
target_compile_features(rushlight PUBLIC cxx_std_20)
target_include_directories(rushlight PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                     PRIVATE src)
target_include_directories(rushlight SYSTEM PRIVATE ${RUSHLIGHT_JSON_INCLUDE_DIR})
target_compile_definitions(rushlight PRIVATE RUSHLIGHT_OWN_CODE)
target_link_libraries(rushlight PUBLIC Threads::Threads)
# The time goes to the kernels. In the rest, -O3 would only add to the size of users' programs.
target_compile_options(rushlight PRIVATE
  $<$<CONFIG:Release>:$<IF:$<BOOL:${RUSHLIGHT_SANITIZE}>,-O1,-O2>> -ffunction-sections)
rushlight_group_sources(rushlight ${sources})
# Making, reading and writing a graph happen once, so those files are built for size.
file(GLOB seldom_run CONFIGURE_DEPENDS src/graph/*.cpp src/io/*.cpp)
list(FILTER seldom_run EXCLUDE REGEX "/(frozen|launch|plans|program|xxh64)\\.cpp$")
if(NOT CMAKE_UNITY_BUILD)  # which leaves out any file with options of its own
  set_source_files_properties(${seldom_run} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
endif()
target_link_options(rushlight INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--gc-sections>)

if(RUSHLIGHT_OPENCL AND RUSHLIGHT_OPENCL_INCLUDE_DIR)
  file(GLOB device_code CONFIGURE_DEPENDS src/backend/opencl/kernels/* src/backend/formula_functions.h
       src/backend/cells.h src/backend/philox.h src/backend/update_*.h)
  set(embed ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  add_custom_command(OUTPUT embedded.cpp DEPENDS ${device_code} ${embed} VERBATIM
                     COMMAND ${CMAKE_COMMAND} "-DFILES=${device_code}" -DOUTPUT=embedded.cpp -P ${embed})
  target_sources(rushlight PRIVATE ${opencl_sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
  target_include_directories(rushlight SYSTEM PRIVATE ${RUSHLIGHT_OPENCL_INCLUDE_DIR})
  target_link_libraries(rushlight PRIVATE ${CMAKE_DL_LIBS})
  set_source_files_properties(src/backend/device.cpp src/core/system.cpp
                              PROPERTIES COMPILE_DEFINITIONS RUSHLIGHT_OPENCL)
endif()

# Compiles kernels into a namespace of that name, with the compiler flags that follow them.
function(rushlight_add_kernels isa files)
  set(target rushlight_kernels_${isa})
  add_library(${target} OBJECT ${files})
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(${target} PRIVATE include src)
  target_link_libraries(${target} PRIVATE Eigen3::Eigen)
  # Eigen is renamed so that the linker cannot mix this build's templates with another's, or with
  # those of a host program.
  target_compile_definitions(${target} PRIVATE
    RUSHLIGHT_ISA=${isa} Eigen=rushlight_eigen_${isa} EIGEN_FAST_MATH=0 EIGEN_NO_DEBUG EIGEN_NO_IO)
  # Optimised in every kind of build, for the same reason: it inlines what little comes from std::.
  # Only explicit multiply-adds are fused, so a value is the same in a vector's body and its tail.
  target_compile_options(${target} PRIVATE ${ARGN} -O3 -fwrapv -fno-math-errno -ffp-contract=off
    # So that the linker can leave the training kernels out of a program that only runs models.
    -ffunction-sections -fdata-sections
    # GCC's own AVX-512 headers trip these two, and it notes that Eigen's packets drop attributes.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized -Wno-ignored-attributes>)
  if(RUSHLIGHT_SANITIZE MATCHES "address")
    # These checks keep every vector out of its register. Each access to memory is still checked.
    target_compile_options(${target} PRIVATE
      -fno-sanitize-address-use-after-scope -fno-sanitize=null,alignment,pointer-overflow,object-size)
  endif()
  target_sources(rushlight PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

# This holds a simple loop for each pair of dtypes, whose remainder GCC's -O3 would unroll in full.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(src/backend/cpu/kernels/tiles.cpp PROPERTIES
    COMPILE_OPTIONS "-O2;-ftree-vectorize;-fvect-cost-model=dynamic;-funswitch-loops")
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  rushlight_add_kernels(plain "${plain_sources}" -msse4.1)
  rushlight_add_kernels(baseline "${kernel_sources}" -msse4.1)
  if(RUSHLIGHT_WIDE_KERNELS)
    rushlight_add_kernels(avx2 "${kernel_sources}" -mavx2 -mfma)
    rushlight_add_kernels(avx512 "${kernel_sources}"
                          -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma)
    set_source_files_properties(src/backend/cpu/cpu_backend.cpp
                                PROPERTIES COMPILE_DEFINITIONS RUSHLIGHT_WIDE_KERNELS)
  endif()
else()
  rushlight_add_kernels(plain "${plain_sources}")
  rushlight_add_kernels(baseline "${kernel_sources}")
endif()
