#pragma once

#include "rushlight/tensor.h"

namespace rushlight {

/// For an op that reads the result at once, and so need not know whether it is a view. It copies
/// only if the order in which the values lie calls for that.
Tensor reshape_for_reading(const Tensor& x, const Dims& shape);

}  // namespace rushlight
