#include "bindings.h"

PYBIND11_MODULE(_core, module) {
  using namespace rushlight::python;
  module.doc() = "Rushlight's C++ core. Import its names from `rushlight` and its subpackages.";
  module.attr("__version__") = RUSHLIGHT_VERSION;

  bind_runtime(module);
  TensorClass tensor = bind_tensor(module);
  bind_numpy(module, tensor);
  bind_creation(module);
  bind_elementwise(module, tensor);
  bind_ops(module, tensor);
  bind_reductions(module, tensor);
  bind_random(module, tensor);
  bind_indexing(module, tensor);

  const auto bind = [&](const char* name, std::initializer_list<void (*)(py::module_&)> parts) {
    py::module_ submodule = module.def_submodule(name);
    for (const auto part : parts) part(submodule);
  };
  bind("autograd", {bind_autograd});
  bind("functional", {bind_functional});
  bind("init", {bind_init});
  bind("nn", {bind_module, bind_layers, bind_plain_layers, bind_losses});
  bind("optim", {bind_optimizers});
  bind("lr_scheduler", {bind_schedules});
  bind("utils", {bind_utils});
  bind("classic", {bind_classic});
}
