#include "backend/opencl/queue.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <set>
#include <utility>

#include "backend/geometry.h"
#include "core/profiler.h"
#include "core/system.h"
#include "core/thread_pool.h"
#include "rushlight/error.h"

namespace rushlight::opencl {
namespace {

/// Some drivers start nothing until they are told to.
constexpr Index kLaunchesPerFlush = 16;
// A host that never reads stays at most this far ahead, so that the queue's memory is bounded.
constexpr Index kLaunchesPerMilestone = 2048;
constexpr Index kMostParcelBytes = Index{64} << 20;

constexpr Fault kNoFault{};
bool forked = false;

/// A driver that is still working when the process ends can crash it. The main thread's variables
/// are destroyed before any of the driver's.
struct FinishedAtExit {
  ~FinishedAtExit() {
    if (forked) return;
    for (cl_command_queue queue : queues) api().clFinish(queue);
  }
  std::set<cl_command_queue> queues;
};
thread_local FinishedAtExit finished_at_exit;

}  // namespace

bool is_forked() { return forked; }
void watch_for_forks() {
  system::on_fork(nullptr, nullptr, [] { forked = true; });
}

void Arguments::append(const void* value, std::size_t size) {
  const std::size_t start = count_ > 0 ? ends_[count_ - 1] : 0;
  if (start + size > kMostBytes) fail(ErrorKind::State, "a kernel has too many arguments");
  std::memcpy(&bytes_[start], value, size);
  ends_[count_++] = start + size;
}

void Arguments::pass_to(cl_kernel kernel) const {
  for (std::size_t i = 0, start = 0; i < count_; start = ends_[i++])
    check(api().clSetKernelArg(kernel, i, ends_[i] - start, &bytes_[start]), "passing an argument");
}

Queue::Queue(cl_device_id device)
    : context_(created("opening a device", api().clCreateContext, nullptr, 1, &device, nullptr,
                       nullptr)),
      queue_(created("opening a device", api().clCreateCommandQueue, context_, device, 0)),
      programs_(context_, device),
      fault_(created("opening a device", api().clCreateBuffer, context_, CL_MEM_COPY_HOST_PTR,
                     sizeof(Fault), const_cast<Fault*>(&kNoFault))) {}

cl_mem Queue::create_buffer(Index bytes) {
  cl_int status = CL_SUCCESS;
  cl_mem buffer = api().clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, &status);
  if (status == CL_SUCCESS) {
    // Drivers take the memory only at its first use. A lack should show here, where the pool can
    // help.
    status = api().clEnqueueMigrateMemObjects(
        queue_, 1, &buffer, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr, nullptr);
    if (status == CL_SUCCESS) return buffer;
    api().clReleaseMemObject(buffer);
  }
  if (!is_lack_of_memory(status) && status != CL_OUT_OF_RESOURCES) check(status, "taking memory");
  return nullptr;
}

void Queue::launch(const Source& source, const char* kernel, Index groups, Index group_size,
                   const Arguments& arguments) {
  if (groups == 0) return;
  const auto [compiled, largest] = programs_.kernel(source, kernel);
  finished_at_exit.queues.insert(queue_);
  const std::size_t local = std::min(group_size, largest);
  const std::size_t global = groups * group_size;
  cl_event awaited = nullptr;
  {
    const std::scoped_lock lock(mutex_);
    if (arguments.may_fail == nullptr) {
      arguments.pass_to(compiled);
    } else {
      Arguments all = arguments;
      all.add(fault_);
      all.add(number_of(*arguments.may_fail));
      all.pass_to(compiled);
      may_have_fault_ = true;
    }
    cl_event event = nullptr;
    const bool is_milestone = ++activity_.launches % kLaunchesPerMilestone == 0;
    check(api().clEnqueueNDRangeKernel(queue_, compiled, 1, nullptr, &global, &local, 0, nullptr,
                                       is_milestone ? &event : nullptr),
          kernel);
    if (is_milestone) awaited = std::exchange(milestone_, event);
    if (activity_.launches % kLaunchesPerFlush == 0) api().clFlush(queue_);
  }
  if (awaited != nullptr) {
    run_as_long_work([&] { api().clWaitForEvents(1, &awaited); });
    api().clReleaseEvent(awaited);
  }
  if (Profiler::current() != nullptr) finish();  // so that the time goes to the op that takes it
}

void Queue::upload(cl_mem to, Index offset, const void* from, Index bytes) {
  const auto write = [&](cl_bool waits, const void* start, cl_event* event) {
    check(api().clEnqueueWriteBuffer(queue_, to, waits, offset, bytes, start, 0, nullptr, event),
          "uploading");
  };
  std::unique_lock lock(mutex_);
  activity_.uploaded_bytes += bytes;
  drop_delivered_parcels();
  if (parcel_bytes_ + bytes > kMostParcelBytes) {
    ++activity_.waits;
    lock.unlock();
    return run_as_long_work([&] { write(CL_TRUE, from, nullptr); });
  }
  const auto* start = static_cast<const std::byte*>(from);
  Parcel parcel{{start, start + bytes}, nullptr};
  write(CL_FALSE, parcel.bytes.data(), &parcel.delivered);
  parcels_.push_back(std::move(parcel));
  parcel_bytes_ += bytes;
}

void Queue::download(void* to, cl_mem from, Index offset, Index bytes) {
  const auto read = [&](void* target, cl_mem source, Index start, Index size) {
    return api().clEnqueueReadBuffer(queue_, source, CL_FALSE, start, size, target, 0, nullptr,
                                     nullptr);
  };
  Fault fault{};
  std::array<cl_int, 3> statuses{};
  {
    const std::scoped_lock lock(mutex_);
    ++activity_.waits;
    activity_.downloaded_bytes += bytes;
    if (bytes > 0) statuses[0] = read(to, from, offset, bytes);
    if (std::exchange(may_have_fault_, false)) statuses[1] = read(&fault, fault_, 0, sizeof fault);
  }
  // Nothing may be thrown while the device can still write to the host's memory.
  run_as_long_work([&] { statuses[2] = api().clFinish(queue_); });
  for (const cl_int status : statuses) check(status, "running kernels");

  const std::scoped_lock lock(mutex_);
  drop_delivered_parcels();
  if (fault.check == 0) return;
  check(api().clEnqueueWriteBuffer(queue_, fault_, CL_FALSE, 0, sizeof kNoFault, &kNoFault, 0,
                                   nullptr, nullptr),
        "uploading");
  raise(checks_[fault.check - 1], fault);
}

void Queue::finish() {
  run_as_long_work([&] { check(api().clFinish(queue_), "running kernels"); });
}

void Queue::count_host_kernel() {
  const std::scoped_lock lock(mutex_);
  ++activity_.host_kernels;
}

DeviceActivity Queue::activity() {
  const std::scoped_lock lock(mutex_);
  activity_.compiled_programs = programs_.compiled_count();
  return activity_;
}

cl_int Queue::number_of(const Check& check) {
  const auto number = std::ranges::find(checks_, check) - checks_.begin();
  if (number == std::ssize(checks_)) checks_.push_back(check);
  return static_cast<cl_int>(number + 1);
}

void Queue::drop_delivered_parcels() {
  for (; !parcels_.empty(); parcels_.pop_front()) {
    cl_int status = CL_QUEUED;
    api().clGetEventInfo(parcels_.front().delivered, CL_EVENT_COMMAND_EXECUTION_STATUS,
                         sizeof status, &status, nullptr);
    if (status > CL_COMPLETE) return;
    api().clReleaseEvent(parcels_.front().delivered);
    parcel_bytes_ -= std::ssize(parcels_.front().bytes);
  }
}

void Queue::raise(const Check& check, const Fault& fault) {
  if (check.kind == Check::Kind::Position) reject_index(check.op, fault.first, fault.second);
  if (check.kind == Check::Kind::Label) reject_label(check.op, fault.first, fault.second);
  if (check.kind == Check::Kind::Divisor) reject_zero_divisor();
  const auto real = [](Index bits) {
    return std::bit_cast<float>(static_cast<std::int32_t>(bits));
  };
  reject_probabilities(check.op, check.role, real(fault.first), real(fault.second));
}

}  // namespace rushlight::opencl
