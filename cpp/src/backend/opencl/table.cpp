#include <deque>

#include "backend/opencl/launchers.h"

namespace rushlight::opencl {
namespace {

/// A region of device memory, in the host's for as long as a cold kernel runs.
class HostCopy {
 public:
  /// Points the region's buffer at the copy.
  explicit HostCopy(const Region& region)
      : place_{region.buffer.handle, region.buffer.offset * size_of(region.dtype)},
        use_(region.use),
        bytes_(region.count * size_of(region.dtype)) {
    if (use_ == Region::Use::Read) device().download(bytes_.data(), place_, std::ssize(bytes_));
    region.buffer = {bytes_.data(), 0};
  }

  OpenClDevice& device() const { return device_of(place_); }
  void send_back() const {
    if (use_ == Region::Use::Overwritten)
      device().upload(place_, bytes_.data(), std::ssize(bytes_));
  }

 private:
  Buffer place_;  ///< in bytes
  Region::Use use_;
  std::vector<std::byte> bytes_;
};

template <auto Kernel, class Args>
void through_host(const Args& on_device) {
  Args args = on_device;
  std::deque<HostCopy> copies;
  args.list_buffers([&](const auto&... regions) { (copies.emplace_back(regions), ...); });
  (cpu_backend().kernels().*Kernel)(args);
  for (const HostCopy& copy : copies) copy.send_back();
  copies.front().device().count_host_kernel();
}

}  // namespace

const Kernels& OpenClDevice::kernels() const {
#define RUSHLIGHT_LIST_COLD(result, name, parameters) through_host<&Kernels::name>,
  static constexpr Kernels kKernels{RUSHLIGHT_KERNELS(RUSHLIGHT_LIST_KERNEL)
                                        RUSHLIGHT_COLD_KERNELS(RUSHLIGHT_LIST_COLD)};
#undef RUSHLIGHT_LIST_COLD
  return kKernels;
}

}  // namespace rushlight::opencl
