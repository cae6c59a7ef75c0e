// A device's one in-order queue. Kernels and uploads return at once, and only a read waits.
#pragma once

#include <array>
#include <deque>
#include <span>
#include <vector>

#include "backend/opencl/programs.h"
#include "rushlight/device.h"

namespace rushlight::opencl {

#include "backend/opencl/kernels/layouts.h"

/// What the host throws for a Fault.
struct Check {
  enum class Kind : std::uint8_t { Position, Label, Probability, Divisor };
  Kind kind;
  const char* op;
  const char* role = nullptr;
  friend bool operator==(const Check&, const Check&) = default;
};

/// The bytes of a kernel's arguments, one after another.
class Arguments {
 public:
  template <class T>
  void add(const T& value) {
    append(static_cast<const void*>(&value), sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  }
  void pass_to(cl_kernel kernel) const;

  const Check* may_fail = nullptr;

 private:
  static constexpr std::size_t kMostBytes = 1024;  ///< that every device takes

  void append(const void* value, std::size_t size);

  std::array<std::byte, kMostBytes> bytes_;
  std::array<std::uint16_t, kMostBytes / sizeof(cl_int)> ends_;
  std::size_t count_ = 0;
};

class Queue {
 public:
  explicit Queue(cl_device_id device);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  /// Null if the device has no room.
  cl_mem create_buffer(Index bytes);
  Index largest_group(const Source& source, const char* kernel) {
    return programs_.kernel(source, kernel).largest_group;
  }
  /// Groups that are too large for the kernel are cut up, so one that depends on their size must
  /// ask first.
  void launch(const Source& source, const char* kernel, Index groups, Index group_size,
              const Arguments& arguments);
  void upload(cl_mem to, Index offset, const void* from, Index bytes);
  /// Waits even for no bytes.
  void download(void* to, cl_mem from, Index offset, Index bytes);
  void finish();
  DeviceActivity activity();
  void count_host_kernel();

 private:
  /// An upload's bytes, kept until the device has taken them.
  struct Parcel {
    std::vector<std::byte> bytes;
    cl_event delivered;
  };

  cl_int number_of(const Check& check);
  void drop_delivered_parcels();
  [[noreturn]] static void raise(const Check& check, const Fault& fault);

  cl_context context_;
  cl_command_queue queue_;
  Programs programs_;
  cl_mem fault_;

  std::mutex mutex_;
  DeviceActivity activity_;
  std::deque<Parcel> parcels_;
  Index parcel_bytes_ = 0;
  cl_event milestone_ = nullptr;
  std::vector<Check> checks_;
  bool may_have_fault_ = false;
};

/// Whether this process is a fork of one that had used OpenCL. Drivers hang there.
bool is_forked();
void watch_for_forks();

}  // namespace rushlight::opencl
