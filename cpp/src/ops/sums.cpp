// Reductions to a given dtype or shape.
#include "ops/checks.h"
#include "ops/derivatives.h"
#include "rushlight/ops.h"

namespace rushlight {

Tensor reduce_as(DType dtype, ReduceAlong function, const Tensor& x, const Dims& dims,
                 bool keepdim) {
  // Bytes and bools are summed as they are, which takes no wider copy.
  const bool widens = size_of(x.dtype()) == 1 && size_of(dtype) > 1 && x.numel() > 0;
  if (widens && function == sum) return to(sum(x, dims, keepdim), dtype);
  if (widens && function == mean && dtype == DType::Float32) {
    const Tensor total = sum(x, dims, keepdim);
    return total / (x.numel() / total.numel());
  }
  return to(function(to(x, dtype), dims, keepdim), dtype);
}

Tensor sum_to_size(const Tensor& x, const Dims& shape) {
  check_broadcasts_to("sum_to_size", shape, x.shape());
  return summed_to(x, shape);
}

}  // namespace rushlight
