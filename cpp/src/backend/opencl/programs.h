// Kernels are compiled when they are first used, and their binaries are kept on disk.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string_view>

#include "backend/opencl/api.h"
#include "rushlight/types.h"

namespace rushlight::opencl {

/// The text of a file that the build embeds, by its name.
std::string_view embedded(std::string_view file);

/// One of the files in kernels/, and the macros that it is compiled with.
class Source {
 public:
  explicit Source(std::string_view file) : file_(file) {}

  Source& define(std::string_view name, std::string_view value);
  Source& define(std::string_view name, Index value) { return define(name, std::to_string(value)); }

  std::string key(std::string_view kernel) const;
  /// With the macros in front, and the embedded files in the place of its #include lines.
  std::string text() const;

 private:
  std::string_view file_;
  std::string macros_;
};

struct Kernel {
  cl_kernel handle;
  Index largest_group;  ///< below the device's limit, if the kernel needs many registers
};

class Programs {
 public:
  Programs(cl_context context, cl_device_id device);

  Kernel kernel(const Source& source, const char* name);
  Index compiled_count() const { return compiled_; }

 private:
  cl_program program(const Source& source);
  /// Null if the driver rejects it.
  cl_program from_binary(std::string_view binary) const;
  cl_program from_text(const std::string& contents) const;

  cl_context context_;
  cl_device_id device_;
  std::string options_;
  std::string identity_;  ///< of the device and its driver
  std::atomic<Index> compiled_ = 0;

  std::mutex kernels_mutex_, programs_mutex_;  // the second is held while compiling
  std::map<std::string, Kernel> kernels_;
  std::map<std::string, cl_program> programs_;
};

}  // namespace rushlight::opencl
