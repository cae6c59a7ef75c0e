#pragma once

#include "rushlight/types.h"

namespace rushlight::python {

/// Whether the running call has a tensor or a model of this dtype among its arguments. Only then
/// does a NumPy array of that dtype keep it, so that float32 programs stay float32.
bool call_computes_in(DType dtype);

}  // namespace rushlight::python
