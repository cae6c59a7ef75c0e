#pragma once

#include <string>

#include "backend/kernels.h"
#include "rushlight/runtime.h"

namespace rushlight {

/// One device: its memory and its kernels. Kernels may run later, but in the order of their calls.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  virtual std::string description() const { return name(); }
  /// The handle means nothing outside this backend. Throws std::bad_alloc.
  virtual void* allocate(Index bytes) = 0;
  virtual void release(void* handle, Index bytes) noexcept = 0;
  virtual const Kernels& kernels() const = 0;
  /// In one array.
  virtual Index most_elements() const { return INT64_MAX; }
};

/// A device whose memory the host cannot see. The offsets here count bytes.
class Accelerator : public Backend {
 public:
  /// Returns once `from` may change again, which need not wait for earlier kernels.
  virtual void upload(Buffer to, const void* from, Index bytes) = 0;
  // These two wait for all earlier kernels, and throw the first error that one of those found.
  virtual void download(void* to, Buffer from, Index bytes) = 0;
  virtual void synchronize() = 0;

  virtual MemoryStats memory_stats() = 0;
  virtual void reset_peak_memory() = 0;
  virtual DeviceActivity activity() = 0;
};

/// Its handles are host pointers.
Backend& cpu_backend();
/// Adds the kernels of gradients and updates to the CPU's table. A backward pass and an optimizer
/// call it first, so that the linker leaves them out of a program that only runs models.
void link_training_kernels();

/// The OpenCL devices, GPUs first. Without any, `advice` says what to install.
struct OpenClDevices {
  std::vector<Accelerator*> devices;
  std::string advice;
};
const OpenClDevices& opencl_devices();

}  // namespace rushlight
