// What the files of this folder share.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "casters.h"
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
void bind_reductions(py::module_& module, TensorClass& tensor);
void bind_random(py::module_& module, TensorClass& tensor);
void bind_indexing(py::module_& module, TensorClass& tensor);
void bind_autograd(py::module_& module);
void bind_functional(py::module_& module);
void bind_init(py::module_& module);
void bind_module(py::module_& module);
void bind_sequential(py::module_& module);
void bind_layers(py::module_& module);
void bind_plain_layers(py::module_& module);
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
std::vector<Tensor> tensors_from(const py::object& object);

/// A function of the module `rushlight.<module>`.
py::object python_helper(const char* module, const char* function);

/// Binds a function of rushlight._pickling as a method, which leaves Python to do what it does
/// best.
void def_pickling(py::handle type, const char* method, const char* function);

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

/// Gives a class's instances attributes. It replaces py::dynamic_attr, with which Python 3.11
/// visits a subclass instance's dict twice, and so never collects a cycle through it.
void enable_attributes(PyHeapTypeObject* type);
int visit_attributes(PyObject* self, visitproc visit, void* arg);

/// Keeps a Python object alive for C++.
std::shared_ptr<void> hold(py::object object);

void refuse_second_derivatives(bool create_graph);

/// For PyTorch's arguments that have one value here: any other is an error, never ignored.
void require_default(std::string_view function, std::string_view argument, bool is_default,
                     std::string_view allowed);

/// A read-only list: a change to it could not reach C++, so it must not pass in silence.
py::list fixed_list(const py::object& items);

/// An option of `def` for constructors: calls Then(self, call) once the instance is complete.
template <auto Then>
struct AfterInit {};

}  // namespace rushlight::python

template <auto Then>
struct pybind11::detail::process_attribute<rushlight::python::AfterInit<Then>>
    : process_attribute_default<rushlight::python::AfterInit<Then>> {
  static void postcall(function_call& call, handle result) {
    if (!result.is_none()) return;  // the arguments did not fit
    const value_and_holder& self = *reinterpret_cast<value_and_holder*>(call.args[0].ptr());
    if (!self.holder_constructed()) self.type->init_instance(self.inst, nullptr);
    Then(call.init_self, call);
  }
};
