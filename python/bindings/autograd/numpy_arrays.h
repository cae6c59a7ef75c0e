#pragma once

#include <pybind11/numpy.h>

#include "bindings/support/casters.h"

namespace rushlight::python {

/// Shares the tensor's memory, and keeps it alive whatever becomes of the tensor.
py::array to_numpy(const Tensor& tensor);
/// To read only: from any device, and with bfloat16 as float32.
py::array values_for_numpy(const Tensor& tensor);

enum class Sharing : std::uint8_t {
  OnPurpose,
  ForOneCall,  ///< the caller may reuse the array, so whatever outlasts the call takes a copy
};

/// Shares the array if ops can take it as it is. Otherwise floats become float32, integers int64,
/// unless the call computes in the array's own dtype.
/// Undefined unless it holds real numbers or bools.
Tensor operand_from(const py::array& array, Sharing sharing);

/// A copy of a tensor, an array, a number or nested sequences. Floats become float32 by default.
Tensor tensor_from(py::handle data, std::optional<DType> dtype);

}  // namespace rushlight::python
