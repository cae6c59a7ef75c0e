add_executable(core_test core_test.cpp)
target_include_directories(core_test PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
target_link_libraries(core_test PRIVATE rushlight::rushlight)
add_test(NAME core COMMAND core_test)

add_executable(frozen_test frozen_test.cpp)
target_link_libraries(frozen_test PRIVATE rushlight::rushlight)
add_test(NAME frozen COMMAND frozen_test)

add_executable(opencl_test opencl_test.cpp)
target_link_libraries(opencl_test PRIVATE rushlight::rushlight)
add_test(NAME opencl COMMAND opencl_test)

add_executable(fuzz_files fuzz_files.cpp)
target_link_libraries(fuzz_files PRIVATE rushlight::rushlight)
add_test(NAME damaged_files
  COMMAND fuzz_files 5000 0 ${PROJECT_SOURCE_DIR}/tests/fixtures/model-v1.safetensors)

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
foreach(program predict train)
  add_executable(embed_${program} ${PROJECT_SOURCE_DIR}/examples/embed/${program}.cpp)
  target_link_libraries(embed_${program} PRIVATE rushlight::rushlight)
endforeach()
