#include <algorithm>
#include <string_view>

#include "bindings/support/bindings.h"

namespace {

/// Makes every function and class in a module, or in a class, refuse misuse with a clear error.
void guard(py::handle scope) {
  if (PyType_Check(scope.ptr())) rushlight::python::refuse_unconstructed_instances(scope);
  for (const auto& [name, member] : py::dict(scope.attr("__dict__"))) {
    if (py::isinstance<py::module_>(member) || PyType_Check(member.ptr())) {
      guard(member);
    } else {
      rushlight::python::explain_wrong_arguments(scope, py::str(name), member);
    }
  }
}

/// Classes that Python's package exports elsewhere, as a subclass, or not at all.
constexpr std::string_view kUnlisted[]{"Parameter",
                                       "RemovableHandle",
                                       "Sequential",
                                       "SkippedKeys",
                                       "Record",
                                       "States",
                                       "RNNBase",
                                       "RNNCellBase",
                                       "MultiheadAttention",
                                       "Transformer",
                                       "TransformerEncoder",
                                       "TransformerEncoderLayer",
                                       "TransformerDecoder",
                                       "TransformerDecoderLayer"};

/// Gives a module, and each below it, the `__all__` from which the package takes its names.
void list_exports(py::handle module) {
  py::list names;
  for (const auto& [key, member] : py::dict(module.attr("__dict__"))) {
    const std::string name = py::str(key);
    if (py::isinstance<py::module_>(member)) {
      list_exports(member);
    } else if (!name.starts_with('_') && std::ranges::count(kUnlisted, name) == 0) {
      names.append(name);
    }
  }
  names.attr("sort")();
  module.attr("__all__") = names;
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
  bind_linear_algebra(module, tensor);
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
  bind("functional", {bind_functional, bind_embedding_functions});
  bind("init", {bind_init});
  bind("nn", {bind_module, bind_sequential, bind_weighted_layers, bind_embedding_layers,
              bind_weightless_layers, bind_recurrent_layers, bind_transformer_layers, bind_losses});
  bind("optim", {bind_optimizers});
  bind("lr_scheduler", {bind_schedules});
  bind("utils", {bind_utils});
  bind("rnn", {bind_packed_sequences});
  bind("classic", {bind_classic});
  module.def(
      "_in_words",
      [](std::string_view annotation) { return ArgumentType::annotated(annotation).words; },
      "annotation"_a);
  guard(module);
  list_exports(module);
}
