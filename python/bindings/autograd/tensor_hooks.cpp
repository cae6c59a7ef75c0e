#include "bindings/autograd/tensor_hooks.h"

#include "rushlight/nn/module.h"

namespace rushlight::python {
namespace {

struct PythonHook {
  Tensor operator()(const Tensor& gradient) const {
    const py::object result = call_python(callable(), py::make_tuple(gradient));
    return result.is_none() ? Tensor() : to_store(to_tensor(result, "a hook's result"));
  }

  PyObject* callable() const { return static_cast<PyObject*>(held.get()); }

  std::shared_ptr<void> held;
};

/// For a tensor's one holder, to which they then belong.
int visit_hooks_of(const TensorImpl& tensor, visitproc visit, void* arg) {
  for (const Tensor::Hook* hook : tensor.exclusive_hooks()) {
    if (const auto* own = hook->target<PythonHook>()) Py_VISIT(own->callable());
  }
  return 0;
}

int visit_hooks(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  const std::shared_ptr<TensorImpl>* tensor = holder_of<TensorImpl>(self);
  return tensor != nullptr && tensor->use_count() == 1 ? visit_hooks_of(**tensor, visit, arg) : 0;
}

int visit_layer(PyObject* self, visitproc visit, void* arg) {
  const TraversalScope scope(self);
  if (is_constructed(self)) {
    for (const nn::Member& member : py::handle(self).cast<nn::Module&>().Module::members()) {
      if (member.tensor.impl().use_count() != 2) continue;  // the layer's field, and this copy
      if (const int status = visit_hooks_of(*member.tensor.impl(), visit, arg)) return status;
    }
  }
  return visit_attributes(self, visit, arg);
}

}  // namespace

void enable_collection_of_hooks(PyHeapTypeObject* type) {
  type->ht_type.tp_flags |= Py_TPFLAGS_HAVE_GC;
  type->ht_type.tp_traverse = visit_hooks;
}

void enable_collection_of_layer(PyHeapTypeObject* type) {
  enable_attributes(type);
  type->ht_type.tp_traverse = visit_layer;
}

void bind_hooks(py::module_& module, TensorClass& tensor) {
  py::class_<RemovableHandle>(
      module, "RemovableHandle",
      "Takes a hook away again: by `remove()`, or at the end of a `with` block.")
      .def(py::init([](py::function remover) {
             return RemovableHandle([held = hold(std::move(remover))] {
               call_python(static_cast<PyObject*>(held.get()), py::tuple());
             });
           }),
           "remover"_a, "`remover` is called at most once. It should hold the hook's owner weakly.")
      .def("remove", &RemovableHandle::remove, "Remove the hook, if it is still there.")
      .def(
          "__enter__", [](RemovableHandle& self) { return &self; },
          py::return_value_policy::reference)
      .def("__exit__", [](RemovableHandle& self, const py::args& /*exception*/) { self.remove(); });
  tensor.def(
      "register_hook",
      [](const Tensor& self, py::function hook) {
        return self.register_hook(PythonHook{hold(std::move(hook))});
      },
      "hook"_a,
      "Call hook(gradient) whenever this tensor's gradient is complete. It may return another to "
      "take its place.");
}

}  // namespace rushlight::python
