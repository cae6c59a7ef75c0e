# Most of a file's compile time goes to the headers and templates that its neighbours need too.

# In a unity build, compiles a few files of one folder at a time. So the private names of a folder
# must differ. The target's other files are compiled alone.
function(rushlight_group_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    list(LENGTH files_in_${folder} place)
    list(APPEND files_in_${folder} ${source})
    math(EXPR part "${place} / 8")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}_${part})
  endforeach()
endfunction()
