#include "backend/opencl/device.h"

#include <algorithm>
#include <bit>

#include "core/system.h"
#include "rushlight/error.h"

namespace rushlight {
namespace opencl {
namespace {

bool is_kind(cl_device_id device, cl_device_type kind) {
  return (fact_of<cl_device_type>(device, CL_DEVICE_TYPE) & kind) != 0;
}

bool wants_gpu_shapes(cl_device_id device) {
  const auto wanted = system::environment("RUSHLIGHT_OPENCL_SHAPES");
  if (wanted && *wanted != "gpu" && *wanted != "cpu")
    fail(ErrorKind::Value, "RUSHLIGHT_OPENCL_SHAPES must be 'gpu' or 'cpu', but is '", *wanted,
         "'");
  return wanted ? *wanted == "gpu" : !is_kind(device, CL_DEVICE_TYPE_CPU);
}

Index power_of_two_within(std::uint64_t value, std::uint64_t low, std::uint64_t high) {
  return static_cast<Index>(std::bit_floor(std::clamp(value, low, high)));
}

/// What list(arguments..., room, entries, &count) lists. It reports having none as an error.
template <class T, class List, class... Arguments>
std::vector<T> listed(List list, Arguments... arguments) {
  cl_uint count = 0;
  if (list(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<T> entries(count);
  check(list(arguments..., count, entries.data(), nullptr), "listing devices");
  return entries;
}

bool is_usable(cl_device_id device) {
  return fact_of<cl_bool>(device, CL_DEVICE_AVAILABLE) != 0 &&
         fact_of<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) != 0 &&
         text_from(api().clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_VERSION) >= "OpenCL C 1.2";
}

OpenClDevices find_devices() {
  constexpr const char* kDriver =
      "your GPU's OpenCL driver or, to run on the CPU, PoCL (pocl-opencl-icd on Debian)";
  if (!has_loader())
    return {{},
            text("there is no OpenCL loader; install one (ocl-icd-libopencl1 on Debian), and ",
                 kDriver)};
  watch_for_forks();
  std::vector<cl_device_id> ids;
  for (cl_platform_id platform : listed<cl_platform_id>(api().clGetPlatformIDs))
    std::ranges::copy_if(listed<cl_device_id>(api().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL),
                         std::back_inserter(ids), is_usable);
  if (ids.empty())
    return {{}, text("no driver offers a device with OpenCL 1.2; install ", kDriver)};
  // A GPU with memory of its own is likely to be faster than one beside the CPU.
  std::ranges::stable_sort(ids, {}, [](cl_device_id id) {
    return std::pair(!is_kind(id, CL_DEVICE_TYPE_GPU),
                     fact_of<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY));
  });
  OpenClDevices found;
  // Never destroyed: tensors may outlive statics.
  for (cl_device_id id : ids)
    found.devices.push_back(new OpenClDevice(id, std::ssize(found.devices)));
  return found;
}

}  // namespace

Hardware::Hardware(cl_device_id device)
    : is_gpu(wants_gpu_shapes(device)),
      lanes(is_gpu ? 4
                   : power_of_two_within(
                         fact_of<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT), 4, 16)),
      group_size(power_of_two_within(fact_of<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), 1,
                                     is_gpu ? 256 : 64)),
      units(fact_of<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
      local_bytes(fact_of<Index>(device, CL_DEVICE_LOCAL_MEM_SIZE)) {}

Temporary::Temporary(OpenClDevice& device, Index bytes)
    : handle_(device.allocate(bytes)), bytes_(bytes) {}
Temporary::~Temporary() { device_of(at()).release(handle_, bytes_); }

OpenClDevice::OpenClDevice(cl_device_id id, Index number)
    : hardware(id),
      id_(id),
      number_(number),
      largest_buffer_(fact_of<Index>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
      room_(fact_of<Index>(id, CL_DEVICE_GLOBAL_MEM_SIZE)),
      is_pooled_(system::environment("RUSHLIGHT_OPENCL_POOL") != "0") {}

std::string OpenClDevice::name() const { return text("opencl:", number_); }

std::string OpenClDevice::description() const {
  return text(text_from(api().clGetDeviceInfo, id_, CL_DEVICE_NAME), ", ",
              fact_of<Index>(id_, CL_DEVICE_GLOBAL_MEM_SIZE) >> 20, " MiB");
}

Queue& OpenClDevice::queue() {
  if (is_forked())
    fail(ErrorKind::State, name(),
         " cannot be used after a fork; start the process by 'spawn' instead");
  std::call_once(opened_, [&] { queue_ = std::make_unique<Queue>(id_); });
  return *queue_;
}

void* OpenClDevice::allocate(Index bytes) {
  queue();
  if (bytes > largest_buffer_)
    throw OutOfMemory(text("cannot allocate ", bytes, " bytes on ", name(),
                           ", whose limit for one tensor is ", largest_buffer_));
  const auto take = [&] { return is_pooled_ ? acquire(bytes) : obtain(bytes); };
  void* handle = take();
  if (handle != nullptr) return handle;
  queue().finish();  // a driver frees a buffer only when its queued kernels have run
  handle = take();
  if (handle == nullptr)
    throw OutOfMemory(text("cannot allocate ", bytes, " bytes on ", name(), ", where ",
                           stats().live_bytes, " are in use"));
  return handle;
}

void OpenClDevice::release(void* handle, Index bytes) noexcept {
  if (is_forked()) return;
  is_pooled_ ? MemoryPool::release(handle, bytes) : give_back(handle, bytes);
}

void* OpenClDevice::obtain(Index bytes) {
  // Some drivers would promise more than they have, and fail only when a kernel runs.
  if (bytes > room_) return nullptr;
  cl_mem memory = queue().create_buffer(std::clamp<Index>(bytes, 1, largest_buffer_));
  if (memory == nullptr) return nullptr;
  room_ -= bytes;
  return new Allocation{nullptr, this, memory};
}

void OpenClDevice::give_back(void* block, Index bytes) noexcept {
  const std::unique_ptr<Allocation> allocation(static_cast<Allocation*>(block));
  api().clReleaseMemObject(allocation->memory);
  room_ += bytes;
}

void OpenClDevice::upload(Buffer to, const void* from, Index bytes) {
  queue().upload(memory_of(to), to.offset, from, bytes);
}
void OpenClDevice::download(void* to, Buffer from, Index bytes) {
  queue().download(to, memory_of(from), from.offset, bytes);
}
void OpenClDevice::synchronize() { download(nullptr, {}, 0); }

std::shared_ptr<const Temporary> OpenClDevice::table_of(const std::vector<cl_int>& numbers) {
  constexpr std::size_t kMostTables = 256;
  {
    const std::scoped_lock lock(tables_mutex_);
    if (const auto found = tables_.find(numbers); found != tables_.end()) return found->second;
  }
  const auto bytes = static_cast<Index>(std::span(numbers).size_bytes());
  auto table = std::make_shared<const Temporary>(*this, bytes);
  upload(table->at(), numbers.data(), bytes);
  const std::scoped_lock lock(tables_mutex_);
  if (tables_.size() == kMostTables) tables_.clear();
  return tables_[numbers] = std::move(table);
}

}  // namespace opencl

const OpenClDevices& opencl_devices() {
  static const auto* const found = new OpenClDevices(opencl::find_devices());
  return *found;
}

}  // namespace rushlight
