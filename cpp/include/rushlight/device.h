#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rushlight/types.h"

namespace rushlight {

class Backend;

/// Where a tensor's memory lies and its kernels run.
class Device {
 public:
  /// The CPU.
  Device();
  /// One of the names that devices() lists, or "opencl" for "opencl:0".
  explicit Device(std::string_view name);
  explicit Device(Backend& backend) : backend_(&backend) {}

  std::string name() const;
  /// What the hardware calls itself.
  std::string description() const;
  bool is_cpu() const { return *this == Device(); }
  Backend& backend() const { return *backend_; }
  friend bool operator==(Device, Device) = default;

 private:
  Backend* backend_;
};

/// The names of the devices that this build can use on this machine: the CPU, GPUs, then others.
std::vector<std::string> devices();
/// What to install, if there is no OpenCL device among them. Otherwise empty.
std::string opencl_advice();

/// Waits for the device's kernels, and throws the first error that one of them found.
void synchronize(Device device);

/// What the host has asked of a device so far. On the CPU it is all zero.
struct DeviceActivity {
  Index uploaded_bytes = 0, downloaded_bytes = 0;
  Index launches = 0;           ///< of kernels
  Index waits = 0;              ///< by the host, for all earlier work
  Index compiled_programs = 0;  ///< those that the cache on disk lacked
  Index host_kernels = 0;       ///< those that the device lacks, which the host ran for it
};
DeviceActivity device_activity(Device device);

}  // namespace rushlight
