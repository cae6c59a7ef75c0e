#pragma once

#include "bindings/support/bindings.h"

namespace rushlight::python {

/// Lets Python's collector free a tensor whose hook refers back to it.
void enable_collection_of_hooks(PyHeapTypeObject* type);

/// As enable_attributes(), for a layer whose weight may have a hook that refers back to the model.
void enable_collection_of_layer(PyHeapTypeObject* type);

/// Tensor.register_hook, and its handle.
void bind_hooks(py::module_& module, TensorClass& tensor);

}  // namespace rushlight::python
