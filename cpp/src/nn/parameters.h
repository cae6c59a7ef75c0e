#pragma once

#include "rushlight/ops.h"

namespace rushlight::nn {

/// Its values are yet to be drawn.
inline Tensor new_parameter(const Dims& shape) { return Tensor::parameter(empty(shape)); }

}  // namespace rushlight::nn
