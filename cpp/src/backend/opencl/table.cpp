#include "backend/opencl/launchers.h"

namespace rushlight::opencl {

const Kernels& OpenClDevice::kernels() const {
  static constexpr Kernels kKernels{
      .map = map,
      .copy = copy,
      .sequence = sequence,
      .offsets = offsets,
      .gather = gather,
      .scatter = scatter,
      .sort = sort,
      .reduce = reduce,
      .matmul = matmul,
      .conv = conv,
      .conv_transposed = conv_transposed,
      .conv_weight_gradient = conv_weight_gradient,
      .pack_matrix = pack_matrix,
      .pack_conv = pack_conv,
      .pool = pool,
      .unpool = unpool,
      .norm = norm,
      .norm_gradient = norm_gradient,
      .softmax = softmax,
      .softmax_gradient = softmax_gradient,
      .nll = nll,
      .nll_gradient = nll_gradient,
      .check_probabilities = check_probabilities,
      .random = random,
      .update = update,
  };
  return kKernels;
}

}  // namespace rushlight::opencl
