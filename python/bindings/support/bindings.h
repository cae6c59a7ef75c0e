// What all bindings share.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bindings/support/argument_errors.h"
#include "bindings/support/callbacks.h"
#include "bindings/support/casters.h"
#include "rushlight/error.h"

namespace rushlight::python {

using namespace pybind11::literals;
using TensorClass = py::class_<TensorImpl, std::shared_ptr<TensorImpl>>;

void bind_runtime(py::module_& module);
void bind_devices(py::module_& module);
TensorClass bind_tensor(py::module_& module);
void bind_numpy(py::module_& module, TensorClass& tensor);
void bind_creation(py::module_& module, TensorClass& tensor);
void bind_elementwise(py::module_& module, TensorClass& tensor);
void bind_ops(py::module_& module, TensorClass& tensor);
void bind_linear_algebra(py::module_& module, TensorClass& tensor);
void bind_reductions(py::module_& module, TensorClass& tensor);
void bind_random(py::module_& module, TensorClass& tensor);
void bind_indexing(py::module_& module, TensorClass& tensor);
void bind_autograd(py::module_& module);
void bind_functional(py::module_& module);
void bind_embedding_functions(py::module_& module);
void bind_init(py::module_& module);
void bind_module(py::module_& module);
void bind_sequential(py::module_& module);
void bind_weighted_layers(py::module_& module);
void bind_embedding_layers(py::module_& module);
void bind_transformer_layers(py::module_& module);
void bind_weightless_layers(py::module_& module);
void bind_recurrent_layers(py::module_& module);
void bind_packed_sequences(py::module_& module);
void bind_losses(py::module_& module);
void bind_optimizers(py::module_& module);
void bind_schedules(py::module_& module);
void bind_utils(py::module_& module);
void bind_classic(py::module_& module);
void bind_frozen(py::module_& module);
void bind_files(py::module_& module);

/// Binds a function both as `rl.name(x, ...)` and as `x.name(...)`.
template <class Function, class... Extra>
void def_both(py::module_& module, TensorClass& tensor, const char* name, Function function,
              const Extra&... extra) {
  module.def(name, function, "input"_a, extra...);
  tensor.def(name, function, extra...);
}

/// As as_operand(), but anything else is an error about `role`.
Tensor to_tensor(py::handle object, std::string_view role);

/// One tensor, an iterable in which None may stand for one, or None for an empty list.
std::vector<Tensor> tensors_from(const py::object& object, std::string_view role);

/// The tensor or, if its memory is a NumPy argument's, a copy: for what outlasts the call.
Tensor to_store(const Tensor& tensor);

/// What the arguments of `to()` ask for.
struct Conversion {
  std::optional<DType> dtype;
  std::optional<Device> device;
  bool copy = false;
};
Conversion conversion_from(const py::args& arguments, const py::kwargs& keywords);

/// Sizes given either as `f(2, 3)` or as `f((2, 3))`.
Dims dims_from(const py::args& arguments);

/// Calls Python code. If the interpreter is shutting down and wants this thread gone, the thread
/// waits for the end here, since unwinding C++ frames without the GIL would crash.
py::object call_python(py::handle callable, const py::tuple& arguments, py::handle keywords = {});

/// Keeps a Python object alive for C++.
std::shared_ptr<void> hold(py::object object);

/// For PyTorch's arguments that have one value here: any other is an error, never ignored.
void require_default(std::string_view function, std::string_view argument, bool is_default,
                     std::string_view allowed);

/// A read-only list: a change to it could not reach C++, so it must not pass in silence.
py::list fixed_list(const py::object& items);

}  // namespace rushlight::python
