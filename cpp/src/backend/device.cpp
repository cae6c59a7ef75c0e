#include "rushlight/device.h"

#include "backend/backend.h"
#include "core/memory_pool.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

/// Null for the CPU.
Accelerator* accelerator_of(Device device) { return dynamic_cast<Accelerator*>(&device.backend()); }

Backend& backend_named(std::string_view name) {
  if (name == "cpu") return cpu_backend();
  if (name != "opencl" && !name.starts_with("opencl:"))
    fail(ErrorKind::State, "device: there is no device '", name,
         "'; the kinds are 'cpu' and 'opencl'");
  const auto& [found, advice] = opencl_devices();
  if (found.empty()) fail(ErrorKind::State, "device: there is no device '", name, "': ", advice);
  for (Accelerator* device : found) {
    if (name == "opencl" || name == device->name()) return *device;
  }
  fail(ErrorKind::State, "device: there is no device '", name, "'; the last is '",
       found.back()->name(), "'");
}

}  // namespace

#ifndef RUSHLIGHT_OPENCL
const OpenClDevices& opencl_devices() {
  static const OpenClDevices none{{},
                                  "this build has no OpenCL; install Khronos's headers "
                                  "(opencl-c-headers on Debian) and build again"};
  return none;
}
#endif

Device::Device() : backend_(&cpu_backend()) {}
Device::Device(std::string_view name) : backend_(&backend_named(name)) {}

std::string Device::name() const { return backend_->name(); }
std::string Device::description() const { return backend_->description(); }

std::vector<std::string> devices() {
  std::vector<std::string> names{cpu_backend().name()};
  for (const Accelerator* device : opencl_devices().devices) names.push_back(device->name());
  return names;
}

std::string opencl_advice() { return opencl_devices().advice; }

void synchronize(Device device) {
  if (Accelerator* accelerator = accelerator_of(device)) accelerator->synchronize();
}

DeviceActivity device_activity(Device device) {
  Accelerator* accelerator = accelerator_of(device);
  return accelerator != nullptr ? accelerator->activity() : DeviceActivity();
}

MemoryStats memory_stats(Device device) {
  Accelerator* accelerator = accelerator_of(device);
  return accelerator != nullptr ? accelerator->memory_stats() : host_pool().stats();
}

void reset_peak_memory(Device device) {
  Accelerator* accelerator = accelerator_of(device);
  accelerator != nullptr ? accelerator->reset_peak_memory() : host_pool().reset_peak();
}

}  // namespace rushlight
