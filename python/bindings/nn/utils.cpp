#include "rushlight/nn/utils.h"

#include "bindings/autograd/numpy_arrays.h"
#include "bindings/support/bindings.h"

namespace rushlight::python {

void bind_utils(py::module_& module) {
  module.def(
      "clip_grad_norm_",
      [](const py::object& parameters, double max_norm, double order, bool error_if_nonfinite) {
        return nn::clip_grad_norm_(tensors_from(parameters, "parameters"), max_norm, order,
                                   error_if_nonfinite);
      },
      "parameters"_a, "max_norm"_a, "norm_type"_a = 2.0, "error_if_nonfinite"_a = false,
      "Scale the gradients so that their joint norm is at most `max_norm`. Returns the norm they "
      "had.");
  module.def(
      "clip_grad_value_",
      [](const py::object& parameters, double limit) {
        nn::clip_grad_value_(tensors_from(parameters, "parameters"), limit);
      },
      "parameters"_a, "clip_value"_a, "Clamp the gradients to [-clip_value, clip_value].");
  module.def(
      "parameters_to_vector",
      [](const py::object& parameters) {
        return nn::parameters_to_vector(tensors_from(parameters, "parameters"));
      },
      "parameters"_a, "All the parameters' values, as one vector.");
  module.def(
      "vector_to_parameters",
      [](const py::object& vector, const py::object& parameters) {
        // An array keeps its digits, since the parameters may be float64.
        nn::vector_to_parameters(py::isinstance<py::array_t<double>>(vector)
                                     ? tensor_from(vector, DType::Float64)
                                     : to_tensor(vector, "vec"),
                                 tensors_from(parameters, "parameters"));
      },
      "vec"_a, "parameters"_a, "Copy such a vector back. Each parameter keeps its own memory.");
}

}  // namespace rushlight::python
