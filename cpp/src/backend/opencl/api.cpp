#include "backend/opencl/api.h"

#include "core/memory_pool.h"
#include "core/system.h"
#include "rushlight/error.h"

namespace rushlight::opencl {
namespace {

std::optional<Api> load() {
  void* library = system::open_library(
      system::environment("RUSHLIGHT_OPENCL_LOADER").value_or(system::kOpenClLoader));
  if (library == nullptr) return std::nullopt;
  Api functions{};
#define RUSHLIGHT_FIND(name)                                                                   \
  functions.name = reinterpret_cast<decltype(Api::name)>(system::find_symbol(library, #name)); \
  if (functions.name == nullptr) return std::nullopt;
  RUSHLIGHT_OPENCL_FUNCTIONS(RUSHLIGHT_FIND)
#undef RUSHLIGHT_FIND
  return functions;
}

const std::optional<Api>& loaded() {
  static const std::optional<Api> functions = load();
  return functions;
}

}  // namespace

bool has_loader() { return loaded().has_value(); }
const Api& api() { return *loaded(); }  // NOLINT(bugprone-unchecked-optional-access)

bool is_lack_of_memory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
}

void check(cl_int status, const char* doing) {
  if (status == CL_SUCCESS) return;
  if (is_lack_of_memory(status)) throw OutOfMemory(text("OpenCL ran out of memory while ", doing));
  fail(ErrorKind::State, "OpenCL reported error ", status, " while ", doing);
}

}  // namespace rushlight::opencl
