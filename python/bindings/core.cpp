#include "bindings.h"

namespace {

/// If a method is called before the constructor, pybind11 hands it raw memory from this function.
void* refuse_unconstructed(std::size_t /*size*/) {
  throw py::attribute_error("this object is not set up yet: call super().__init__() first");
}

void guard_classes(const py::module_& module) {
  for (const auto& [name, value] : py::dict(module.attr("__dict__"))) {
    if (py::isinstance<py::module_>(value))
      guard_classes(py::reinterpret_borrow<py::module_>(value));
    if (!PyType_Check(value.ptr())) continue;
    if (auto* info = py::detail::get_type_info(reinterpret_cast<PyTypeObject*>(value.ptr())))
      info->operator_new = refuse_unconstructed;
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  using namespace rushlight::python;
  module.doc() = "Rushlight's C++ core. Import its names from `rushlight` and its subpackages.";
  module.attr("__version__") = RUSHLIGHT_VERSION;

  bind_runtime(module);
  TensorClass tensor = bind_tensor(module);
  bind_numpy(module, tensor);
  bind_creation(module, tensor);
  bind_elementwise(module, tensor);
  bind_ops(module, tensor);
  bind_reductions(module, tensor);
  bind_random(module, tensor);
  bind_indexing(module, tensor);
  bind_frozen(module);
  bind_files(module);

  const auto bind = [&](const char* name, std::initializer_list<void (*)(py::module_&)> parts) {
    py::module_ submodule = module.def_submodule(name);
    for (const auto part : parts) part(submodule);
  };
  bind("autograd", {bind_autograd});
  bind("functional", {bind_functional});
  bind("init", {bind_init});
  bind("nn", {bind_module, bind_sequential, bind_layers, bind_plain_layers, bind_losses});
  bind("optim", {bind_optimizers});
  bind("lr_scheduler", {bind_schedules});
  bind("utils", {bind_utils});
  bind("classic", {bind_classic});
  guard_classes(module);
}
