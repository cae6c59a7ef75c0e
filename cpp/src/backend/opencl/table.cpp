#include "backend/opencl/launchers.h"

namespace rushlight::opencl {

const Kernels& OpenClDevice::kernels() const {
  static constexpr Kernels kKernels{RUSHLIGHT_KERNELS(RUSHLIGHT_LIST_KERNEL)};
  return kKernels;
}

}  // namespace rushlight::opencl
