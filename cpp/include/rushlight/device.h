#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rushlight {

class Backend;

/// Where a tensor's memory lies and its kernels run.
class Device {
 public:
  /// The CPU.
  Device();
  /// One of the names that devices() lists.
  explicit Device(std::string_view name);
  explicit Device(Backend& backend) : backend_(&backend) {}

  std::string name() const;
  Backend& backend() const { return *backend_; }
  friend bool operator==(Device, Device) = default;

 private:
  Backend* backend_;
};

/// The names of the devices that this build can use on this machine.
std::vector<std::string> devices();

}  // namespace rushlight
