# The header's own folder, since the one above it would give a cross build the host's C library.
find_path(RUSHLIGHT_DOCTEST_INCLUDE_DIR doctest.h
          HINTS $ENV{CONDA_PREFIX} PATH_SUFFIXES include/doctest doctest)
if(RUSHLIGHT_DOCTEST_INCLUDE_DIR)
  add_library(test_main OBJECT main.cpp)
  target_include_directories(test_main SYSTEM PUBLIC ${RUSHLIGHT_DOCTEST_INCLUDE_DIR})
else()
  message(STATUS "Building without the C++ unit tests, since doctest (doctest/doctest.h) was not found")
endif()

# Each NAME_test.cpp is a program, and the test NAME. Without doctest, ctest lists it as not run.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
foreach(source IN LISTS test_sources)
  string(REPLACE _test.cpp "" name ${source})
  add_test(NAME ${name} COMMAND ${name}_test)
  if(TARGET test_main)
    add_executable(${name}_test ${source})
    target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
    target_compile_definitions(${name}_test
                               PRIVATE RUSHLIGHT_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
    target_link_libraries(${name}_test PRIVATE test_main rushlight::rushlight)
  else()
    set_tests_properties(${name} PROPERTIES DISABLED ON)
  endif()
endforeach()

add_executable(fuzz_files fuzz_files.cpp)
target_link_libraries(fuzz_files PRIVATE rushlight::rushlight)
add_test(NAME damaged_files
  COMMAND fuzz_files 5000 0 ${PROJECT_SOURCE_DIR}/tests/fixtures/model-v1.safetensors)
add_test(NAME damaged_formulas
  COMMAND fuzz_files 3000 0 ${PROJECT_SOURCE_DIR}/tests/fixtures/formulas-v2.safetensors)
# Both write their current case to one file.
set_tests_properties(damaged_files damaged_formulas PROPERTIES RESOURCE_LOCK fuzz_finding)

foreach(isa avx2 avx512)
  if(TARGET rushlight_kernels_${isa})
    add_test(NAME ${isa}_shares_no_symbol
      COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DISA=${isa}
              "-DOBJECTS=$<TARGET_OBJECTS:rushlight_kernels_${isa}>"
              -P ${CMAKE_CURRENT_SOURCE_DIR}/private_symbols.cmake)
  endif()
endforeach()

add_executable(own_parts ${PROJECT_SOURCE_DIR}/examples/own_parts.cpp)
target_link_libraries(own_parts PRIVATE rushlight::rushlight)
add_test(NAME own_parts COMMAND own_parts)

# Built here too, so that the linter sees them. tests/project/test_embedding.py builds them as users do.
foreach(program predict stream train)
  add_executable(embed_${program} ${PROJECT_SOURCE_DIR}/examples/embed/${program}.cpp)
  target_link_libraries(embed_${program} PRIVATE rushlight::rushlight)
endforeach()
