#include "rushlight/device.h"

#include "backend/backend.h"
#include "rushlight/error.h"

namespace rushlight {

Device::Device() : backend_(&cpu_backend()) {}

Device::Device(std::string_view name) : Device() {
  if (name != backend_->name()) {
    fail(ErrorKind::State, "device: there is no device '", name, "'; this build has only 'cpu'");
  }
}

std::string Device::name() const { return backend_->name(); }

std::vector<std::string> devices() { return {cpu_backend().name()}; }

}  // namespace rushlight
