// Devices, their memory, and what the host asks of them.
#include "bindings/support/bindings.h"
#include "rushlight/runtime.h"

namespace rushlight::python {
namespace {

std::string type_of(Device device) { return device.name().substr(0, device.name().find(':')); }

std::optional<int> index_of(Device device) {
  if (device.is_cpu()) return std::nullopt;
  return std::stoi(device.name().substr(type_of(device).size() + 1));
}

std::string describe(Device device) {
  const auto index = index_of(device);
  return text("device(type='", type_of(device), "'", index ? text(", index=", *index) : "", ")");
}

}  // namespace

void bind_devices(py::module_& module) {
  py::class_<Device>(module, "device", "Where a tensor's memory lies and its kernels run.")
      .def(py::init([](Device type, std::optional<int> index) {
             return index && !type.is_cpu() ? Device(text(type_of(type), ':', *index)) : type;
           }),
           "type"_a, "index"_a = py::none())
      .def_property_readonly("type", type_of, "'cpu' or 'opencl'.")
      .def_property_readonly("index", index_of, "Its number among its type, or None for the CPU.")
      .def_property_readonly("description", &Device::description, "What the hardware calls itself.")
      .def("__str__", &Device::name)
      .def("__repr__", describe)
      .def("__hash__", [](Device self) { return std::hash<std::string>()(self.name()); })
      .def("__eq__",
           [](Device self, const py::object& other) {
             return py::isinstance<Device>(other) && other.cast<Device>() == self;
           })
      .def(py::pickle([](Device self) { return self.name(); },
                      [](const std::string& name) { return Device(name); }));
  module.def("devices", devices,
             "The names of the devices that can be used: the CPU, GPUs, then others.");
  module.def("_opencl_advice", opencl_advice);
  module.def("synchronize", synchronize, "device"_a,
             "Wait for the device's kernels, and raise the first error that one of them found.");

  py::class_<DeviceActivity>(module, "DeviceActivity",
                             "What the host has asked of a device so far.")
      .def_readonly("uploaded_bytes", &DeviceActivity::uploaded_bytes)
      .def_readonly("downloaded_bytes", &DeviceActivity::downloaded_bytes)
      .def_readonly("launches", &DeviceActivity::launches, "Of kernels.")
      .def_readonly("waits", &DeviceActivity::waits, "By the host, for all earlier work.")
      .def_readonly("compiled_programs", &DeviceActivity::compiled_programs,
                    "Those that the cache on disk lacked.")
      .def_readonly("host_kernels", &DeviceActivity::host_kernels,
                    "Those that the device lacks, which the host ran for it.");
  module.def("device_activity", device_activity, "device"_a,
             "Count a device's transfers, launches and waits.");

  py::class_<MemoryStats>(module, "MemoryStats", "The memory of tensors and kernels, in bytes.")
      .def_readonly("live_bytes", &MemoryStats::live_bytes, "Held by tensors and running kernels.")
      .def_readonly("peak_bytes", &MemoryStats::peak_bytes,
                    "The most that was live since reset_peak_memory().")
      .def_readonly("cached_bytes", &MemoryStats::cached_bytes, "Kept by the pool for reuse.")
      .def_readonly("system_allocations", &MemoryStats::system_allocations,
                    "Requests passed on to the system.");
  module.def("memory_stats", memory_stats, "device"_a = "cpu",
             "The state of a device's memory pool.");
  module.def("reset_peak_memory", reset_peak_memory, "device"_a = "cpu",
             "Measure the peak from now on.");
}

}  // namespace rushlight::python
