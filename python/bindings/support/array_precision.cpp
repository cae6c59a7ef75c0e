#include "bindings/support/array_precision.h"

#include <pybind11/numpy.h>

#include "bindings/io/files.h"
#include "bindings/support/argument_errors.h"

namespace rushlight::python {
namespace {

bool is_tensor_of(DType dtype, py::handle object) {
  return py::isinstance<TensorImpl>(object) && is_constructed(object) &&
         object.cast<Tensor>().dtype() == dtype;
}

bool takes(DType dtype, const Graph& graph) {
  return std::ranges::any_of(
      std::span(graph.nodes).first(graph.input_count()),
      [&](const Graph::Node& input) { return input.attributes.string("dtype") == name_of(dtype); });
}

bool computes_in(DType dtype, py::handle argument) {
  if (py::isinstance<py::array>(argument)) return false;
  if (py::isinstance<py::list>(argument) || py::isinstance<py::tuple>(argument)) {
    for (const py::handle item : argument) {
      if (is_tensor_of(dtype, item)) return true;
    }
    return false;
  }
  if (is_floating(dtype) && py::isinstance<nn::Module>(argument) && is_constructed(argument))
    return argument.cast<const nn::Module&>().dtype() == dtype;
  if (py::isinstance<Frozen>(argument) && is_constructed(argument))
    return takes(dtype, argument.cast<const Frozen&>().graph);
  return is_tensor_of(dtype, argument);
}

}  // namespace

bool call_computes_in(DType dtype) {
  const Arguments* arguments = running_arguments();
  const auto fits = [dtype](PyObject* argument) { return computes_in(dtype, argument); };
  return arguments != nullptr && (std::ranges::any_of(arguments->positional, fits) ||
                                  std::ranges::any_of(arguments->keyword_values, fits));
}

}  // namespace rushlight::python
