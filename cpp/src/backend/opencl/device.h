#pragma once

#include <memory>

#include "backend/backend.h"
#include "backend/geometry.h"
#include "backend/opencl/queue.h"
#include "core/memory_pool.h"

namespace rushlight::opencl {

/// What the kernels' shapes are fitted to.
struct Hardware {
  explicit Hardware(cl_device_id device);

  /// A GPU wants many light work-items that read side by side. A CPU wants few, with wide vectors.
  bool is_gpu;
  Index lanes;        ///< the most floats in a vector
  Index group_size;   ///< a power of two that the device allows
  Index units;        ///< that each run work-groups
  Index local_bytes;  ///< for each group
};

class OpenClDevice;

/// What a Buffer's handle points at.
struct Allocation {
  void* link;  ///< for the pool
  OpenClDevice* device;
  cl_mem memory;
};

inline OpenClDevice& device_of(Buffer buffer) {
  return *static_cast<Allocation*>(buffer.handle)->device;
}

/// Device memory that a kernel's host side needs. The queue keeps order, so it may be released as
/// soon as its last launch is queued.
class Temporary {
 public:
  Temporary(OpenClDevice& device, Index bytes);
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary();

  Buffer at(Index offset = 0) const { return {handle_, offset}; }

 private:
  void* handle_;
  Index bytes_;
};

/// Work-groups, or work-items in groups of the usual size. A kernel ignores those beyond its work.
struct Grid {
  Index groups, group_size;
};

class OpenClDevice final : public Accelerator, MemoryPool {
 public:
  OpenClDevice(cl_device_id id, Index number);

  std::string name() const override;
  std::string description() const override;
  void* allocate(Index bytes) override;
  void release(void* handle, Index bytes) noexcept override;
  const Kernels& kernels() const override;
  /// Kernels count in 32 bits, with room to round up.
  Index most_elements() const override { return Index{1} << 30; }

  void upload(Buffer to, const void* from, Index bytes) override;
  void download(void* to, Buffer from, Index bytes) override;
  void synchronize() override;
  MemoryStats memory_stats() override { return stats(); }
  void reset_peak_memory() override { reset_peak(); }
  DeviceActivity activity() override { return queue().activity(); }
  void count_host_kernel() { queue().count_host_kernel(); }

  const Hardware hardware;

  Grid items(Index count) const {
    return {ceil_div(count, hardware.group_size), hardware.group_size};
  }

  /// The largest group up to `size` that the kernel of source_for(size) can have.
  template <class SourceFor>
  Index fitting_group(Index size, const char* kernel, const SourceFor& source_for) {
    while (size > 1 && queue().largest_group(source_for(size), kernel) < size) size /= 2;
    return size;
  }

  /// An Index goes as an int, an enum or bool too, and a Buffer as a pointer and an int offset.
  /// A Check comes last, and goes as the kernel's CHECKED parameters.
  template <class... Values>
  static void add_to(Arguments& arguments, const Values&... values) {
    const auto add = [&]<class T>(const T& value) {
      if constexpr (std::is_same_v<T, Check>) {
        arguments.may_fail = &value;
      } else if constexpr (std::is_same_v<T, Buffer>) {
        arguments.add(memory_of(value));
        arguments.add(static_cast<cl_int>(value.offset));
      } else if constexpr (std::is_same_v<T, Index> || std::is_same_v<T, bool> ||
                           std::is_enum_v<T>) {
        arguments.add(static_cast<cl_int>(value));
      } else {
        arguments.add(value);
      }
    };
    (add(values), ...);
  }

  void launch(const Source& source, const char* kernel, Grid grid, const Arguments& arguments) {
    queue().launch(source, kernel, grid.groups, grid.group_size, arguments);
  }
  template <class... Values>
  void launch(const Source& source, const char* kernel, Grid grid, const Values&... values) {
    Arguments arguments;
    add_to(arguments, values...);
    launch(source, kernel, grid, arguments);
  }

  /// The numbers in device memory. Recent tables are kept, so that a steady step uploads none.
  std::shared_ptr<const Temporary> table_of(const std::vector<cl_int>& numbers);

 private:
  static cl_mem memory_of(Buffer buffer) {
    return buffer.handle != nullptr ? static_cast<Allocation*>(buffer.handle)->memory : nullptr;
  }

  void* obtain(Index bytes) override;
  void give_back(void* block, Index bytes) noexcept override;
  /// Opens the device when it is first used.
  Queue& queue();

  cl_device_id id_;
  Index number_;
  Index largest_buffer_;
  std::atomic<Index> room_;
  bool is_pooled_;
  std::once_flag opened_;
  std::unique_ptr<Queue> queue_;

  std::mutex tables_mutex_;
  std::map<std::vector<cl_int>, std::shared_ptr<const Temporary>> tables_;
};

}  // namespace rushlight::opencl
