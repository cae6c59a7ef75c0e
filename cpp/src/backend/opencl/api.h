// OpenCL's loader is opened at run time, so that a machine without one runs everything else.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <string>

namespace rushlight::opencl {

// clang-format off
#define RUSHLIGHT_OPENCL_FUNCTIONS(X) \
  X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext) X(clCreateCommandQueue) \
  X(clCreateBuffer) X(clReleaseMemObject) X(clEnqueueMigrateMemObjects) X(clEnqueueWriteBuffer) \
  X(clEnqueueReadBuffer) X(clCreateProgramWithSource) X(clCreateProgramWithBinary) X(clBuildProgram) \
  X(clGetProgramInfo) X(clGetProgramBuildInfo) X(clReleaseProgram) X(clCreateKernel) X(clSetKernelArg) \
  X(clGetKernelWorkGroupInfo) \
  X(clEnqueueNDRangeKernel) X(clFlush) X(clFinish) X(clGetEventInfo) X(clWaitForEvents) X(clReleaseEvent)
// clang-format on

struct Api {
#define RUSHLIGHT_DECLARE(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  RUSHLIGHT_OPENCL_FUNCTIONS(RUSHLIGHT_DECLARE)
#undef RUSHLIGHT_DECLARE
};

bool has_loader();
/// Needs the loader.
const Api& api();

/// Throws unless the call succeeded: std::bad_alloc for a lack of memory, and otherwise an Error.
void check(cl_int status, const char* doing);
bool is_lack_of_memory(cl_int status);

/// Returns create(arguments..., &status), checked.
template <class Create, class... Arguments>
auto created(const char* doing, Create create, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto object = create(arguments..., &status);
  check(status, doing);
  return object;
}

/// The text that get(arguments..., size, buffer, &size) reports.
template <class Get, class... Arguments>
std::string text_from(Get get, Arguments... arguments) {
  std::size_t size = 0;
  check(get(arguments..., 0, nullptr, &size), "asking for a text");
  std::string contents(size, '\0');
  check(get(arguments..., size, contents.data(), nullptr), "asking for a text");
  return contents.substr(0, contents.find('\0'));
}

template <class T>
T fact_of(cl_device_id device, cl_device_info which) {
  T value{};
  check(api().clGetDeviceInfo(device, which, sizeof value, &value, nullptr),
        "asking about a device");
  return value;
}

}  // namespace rushlight::opencl
