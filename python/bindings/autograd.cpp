#include "rushlight/autograd.h"

#include "bindings.h"

namespace rushlight::python {
namespace {

/// One tensor, a sequence in which None may stand for one, or None for an empty list.
std::vector<Tensor> tensors_from(const py::object& object) {
  if (object.is_none()) return {};
  if (Tensor only = as_operand(object); only.defined()) return {std::move(only)};
  std::vector<Tensor> tensors;
  for (const py::handle item : object)
    tensors.push_back(item.is_none() ? Tensor() : to_tensor(item, "each entry"));
  return tensors;
}

py::tuple grad(const py::object& outputs, const py::object& inputs, const py::object& gradients,
               std::optional<bool> retain_graph, bool create_graph, bool allow_unused) {
  refuse_second_derivatives(create_graph);
  const std::vector<Tensor> results =
      autograd::grad(tensors_from(outputs), tensors_from(inputs), tensors_from(gradients),
                     retain_graph.value_or(false));
  const auto unused = std::ranges::find(results, false, &Tensor::defined);
  if (unused != results.end() && !allow_unused) {
    fail(ErrorKind::State, "grad: the outputs do not depend on input ", unused - results.begin(),
         "; pass allow_unused=True to get None for it");
  }
  return py::cast(results);
}

}  // namespace

void refuse_second_derivatives(bool create_graph) {
  if (create_graph) {
    fail(ErrorKind::Unsupported,
         "create_graph=True asks for second derivatives, which Rushlight does not compute");
  }
}

void bind_autograd(py::module_& module) {
  module.def("is_grad_enabled", is_grad_enabled, "Whether this thread records ops for autograd.");
  module.def("set_grad_enabled", set_grad_enabled, "enabled"_a);
  module.def(
      "backward",
      [](const py::object& tensors, const py::object& gradients, std::optional<bool> retain_graph,
         bool create_graph) {
        refuse_second_derivatives(create_graph);
        autograd::backward(tensors_from(tensors), tensors_from(gradients),
                           retain_graph.value_or(false));
      },
      "tensors"_a, "grad_tensors"_a = py::none(), "retain_graph"_a = py::none(),
      "create_graph"_a = false, "Add to the `grad` of every leaf behind the tensors, in one pass.");
  module.def("grad", grad, "outputs"_a, "inputs"_a, "grad_outputs"_a = py::none(),
             "retain_graph"_a = py::none(), "create_graph"_a = false, "allow_unused"_a = false,
             "The gradients of `inputs` alone, as a tuple. No tensor's `grad` changes.");
}

}  // namespace rushlight::python
