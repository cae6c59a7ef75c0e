// While freeze() follows a forward pass, Python sees sizes as the objects of
// rushlight._graph.sizes.
#pragma once

#include <pybind11/typing.h>

#include "bindings/support/pybind11_internals.h"
#include "rushlight/size_watch.h"

namespace rushlight::python {

/// For Python's `size(dim)`: an int, or an object that acts as one and carries its formula.
py::object followed_size(SizeWatch& watch, const Tensor& tensor, int axis);
py::object followed_shape(SizeWatch& watch, const Tensor& tensor);

/// Calls a bound function with plain numbers in place of such objects.
PyObject* call_with_plain_sizes(SizeWatch& watch, Overloads overloads, const Arguments& arguments);

/// model(*arguments), with notes of what it does with sizes if they are being followed.
py::object call_forward(const py::object& model, const py::tuple& arguments);

}  // namespace rushlight::python
