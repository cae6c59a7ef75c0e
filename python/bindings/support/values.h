#pragma once

#include "bindings/support/bindings.h"
#include "rushlight/value.h"

namespace rushlight::python {

/// Fails on what a file cannot hold, and names its place. Tensors are shared, not copied.
Value to_value(py::handle object);
py::object from_value(const Value& value);

}  // namespace rushlight::python
