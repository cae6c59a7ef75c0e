#include "backend/opencl/programs.h"

#include <bit>
#include <fstream>

#include "backend/kernels.h"
#include "core/system.h"
#include "core/thread_pool.h"
#include "rushlight/error.h"

namespace rushlight::opencl {
namespace {

namespace fs = std::filesystem;

#define RUSHLIGHT_QUOTE(...) #__VA_ARGS__
#define RUSHLIGHT_DEFINE(list) "#define " #list " " RUSHLIGHT_QUOTE(list) "\n"
#define RUSHLIGHT_NAME_DTYPE(enumerator, ...) k##enumerator,
#define RUSHLIGHT_DTYPE_NAMES RUSHLIGHT_DTYPES(RUSHLIGHT_NAME_DTYPE)

/// The lists from which kernels declare the host's enums.
constexpr const char* kEnumerators = RUSHLIGHT_DEFINE(RUSHLIGHT_DTYPE_NAMES)
    RUSHLIGHT_DEFINE(RUSHLIGHT_REDUCTIONS) RUSHLIGHT_DEFINE(RUSHLIGHT_UPDATE_RULES);

std::string with_includes(std::string_view file) {
  constexpr std::string_view kInclude = "#include \"";
  std::istringstream lines{std::string(embedded(file))};
  std::string whole;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(kInclude))
      line = with_includes(line.substr(kInclude.size(), line.size() - kInclude.size() - 1));
    if (line != "#pragma once") whole += line + '\n';
  }
  return whole;
}

std::string digest_of(std::string_view contents) {
  return text(std::hash<std::string_view>()(contents));
}

/// A program's binary on disk. The file holds all that the binary was made from, then its digest,
/// then the binary: drivers crash on one that is damaged. The cache only saves time, so a file that
/// cannot be read or written is no error.
class CachedBinary {
 public:
  explicit CachedBinary(std::string origin) : origin_(std::move(origin)) {
    if (const auto folder = system::cache_folder()) path_ = *folder / "opencl" / digest_of(origin_);
  }

  /// Empty if there is none.
  std::string read() const {
    const std::string contents = text(std::ifstream(path_, std::ios::binary).rdbuf());
    const std::size_t end_of_digest = contents.find('\n', origin_.size());
    if (end_of_digest == std::string::npos) return {};
    std::string binary = contents.substr(end_of_digest + 1);
    return contents.starts_with(head_for(binary)) ? binary : std::string();
  }

  void write(cl_program program) const {
    if (path_.empty()) return;
    std::error_code failure;
    fs::create_directories(path_.parent_path(), failure);
    if (failure) return;
    try {
      const std::string binary = binary_of(program);
      system::write_atomically(path_,
                               [&](std::ostream& file) { file << head_for(binary) << binary; });
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
  }

 private:
  static std::string binary_of(cl_program program) {
    std::size_t size = 0;
    check(api().clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr),
          "reading a binary");
    std::string binary(size, '\0');
    char* start = binary.data();
    check(api().clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start,
                                 static_cast<void*>(&start), nullptr),
          "reading a binary");
    return binary;
  }

  std::string head_for(std::string_view binary) const { return origin_ + digest_of(binary) + '\n'; }

  std::string origin_;
  fs::path path_;
};

}  // namespace

Source& Source::define(std::string_view name, std::string_view value) {
  macros_.append("#define ").append(name).append(" ").append(value).append("\n");
  return *this;
}

std::string Source::key(std::string_view kernel) const {
  return std::string(kernel).append(" ").append(file_).append(macros_);
}
std::string Source::text() const {
  return kEnumerators + macros_ + with_includes("common.cl") + with_includes(file_);
}

Programs::Programs(cl_context context, cl_device_id device)
    : context_(context), device_(device), options_("-cl-std=CL1.2 -w") {
  if ((fact_of<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) &
       CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0)
    options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
  for (const cl_device_info fact : {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION})
    identity_ += text_from(api().clGetDeviceInfo, device, fact) + '\n';
}

Kernel Programs::kernel(const Source& source, const char* name) {
  const std::string key = source.key(name);
  {
    const std::scoped_lock lock(kernels_mutex_);
    if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
  }
  cl_kernel made = nullptr;
  run_as_long_work(
      [&] { made = created("making a kernel", api().clCreateKernel, program(source), name); });
  std::size_t largest = 0;
  check(api().clGetKernelWorkGroupInfo(made, device_, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest,
                                       &largest, nullptr),
        "asking about a kernel");
  const std::scoped_lock lock(kernels_mutex_);
  return kernels_.try_emplace(key, Kernel{made, static_cast<Index>(std::bit_floor(largest))})
      .first->second;
}

cl_program Programs::program(const Source& source) {
  const std::scoped_lock lock(programs_mutex_);
  cl_program& known = programs_[source.key("")];
  if (known != nullptr) return known;
  const std::string contents = source.text();
  const CachedBinary cached(identity_ + options_ + '\n' + contents);
  known = from_binary(cached.read());
  if (known != nullptr) return known;
  known = from_text(contents);
  ++compiled_;
  cached.write(known);
  return known;
}

cl_program Programs::from_binary(std::string_view binary) const {
  if (binary.empty()) return nullptr;
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  cl_program loaded =
      api().clCreateProgramWithBinary(context_, 1, &device_, &size, &bytes, nullptr, nullptr);
  if (loaded == nullptr ||
      api().clBuildProgram(loaded, 1, &device_, options_.c_str(), nullptr, nullptr) == CL_SUCCESS)
    return loaded;
  api().clReleaseProgram(loaded);
  return nullptr;
}

cl_program Programs::from_text(const std::string& contents) const {
  const char* start = contents.c_str();
  cl_program built =
      created("reading a program", api().clCreateProgramWithSource, context_, 1, &start, nullptr);
  const cl_int status =
      api().clBuildProgram(built, 1, &device_, options_.c_str(), nullptr, nullptr);
  if (status == CL_SUCCESS) return built;
  const std::string log =
      text_from(api().clGetProgramBuildInfo, built, device_, CL_PROGRAM_BUILD_LOG);
  api().clReleaseProgram(built);
  fail(ErrorKind::State, "OpenCL cannot compile a kernel (error ", status, "):\n", log);
}

}  // namespace rushlight::opencl
