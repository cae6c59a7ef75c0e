# A script: writes OUTPUT, a C++ file that holds the text of each of FILES under its name.

set(entries "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ ${path} contents)
  string(APPEND entries "  if (file == \"${name}\") return R\"embedded(${contents})embedded\";\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"backend/opencl/programs.h\"

std::string_view rushlight::opencl::embedded(std::string_view file) {
${entries}  return {};
}
")
