// Copies, views, reductions and products.
#include "bindings.h"

namespace rushlight::python {
namespace {

void bind_copies(py::module_& module, TensorClass& tensor) {
  def_both(module, tensor, "clone", clone, "A copy, through which gradients flow.");
  tensor
      .def("contiguous", contiguous,
           "This tensor if it is row-major without gaps, or else such a copy.")
      .def("copy_", copy_, "src"_a, "Overwrite this tensor with `src`, broadcast and converted.")
      .def("fill_", copy_, "value"_a, "Set every element to `value`.")
      .def(
          "zero_", [](const Tensor& self) { return copy_(self, 0); }, "Set every element to 0.")
      .def("cpu", [](const Tensor& self) { return self; }, "This tensor on the CPU.");

  const std::pair<const char*, DType> conversions[] = {
      {"bool", DType::Bool},  {"byte", DType::UInt8},    {"int", DType::Int32},
      {"long", DType::Int64}, {"float", DType::Float32}, {"double", DType::Float64}};
  for (const auto& [name, dtype] : conversions) {
    tensor.def(
        name, [wanted = dtype](const Tensor& self) { return to(self, wanted); },
        text("This tensor as ", dtype, ".").c_str());
  }
  tensor.def("to", to, "dtype"_a,
             "This tensor with another dtype or on another device; itself if nothing changes.");

  module.def(
      "cat", [](const std::vector<Tensor>& tensors, Index dim) { return cat(tensors, dim); },
      "tensors"_a, "dim"_a = 0, "Join tensors along a dimension that they have.");
  module.def(
      "stack", [](const std::vector<Tensor>& tensors, Index dim) { return stack(tensors, dim); },
      "tensors"_a, "dim"_a = 0, "Join tensors of one shape along a new dimension.");
}

void bind_views(py::module_& module, TensorClass& tensor) {
  const auto variadic = [&](const char* name, Tensor (*function)(const Tensor&, const Dims&),
                            const char* doc) {
    tensor.def(
        name,
        [=](const Tensor& self, const py::args& sizes) { return function(self, dims_from(sizes)); },
        doc);
  };
  constexpr const char* kReshapeDoc =
      "The same values in another shape: a view if the strides allow. One size may be -1.";
  constexpr const char* kPermuteDoc = "A view with the dimensions in another order.";
  variadic("reshape", reshape, kReshapeDoc);
  variadic("permute", permute, kPermuteDoc);
  variadic("view", view,
           "As `reshape`. If it has to copy, then after a write to either side, reading the other "
           "is an error.");
  variadic("expand", expand,
           "A view that repeats dimensions of size 1. A size of -1 stays as it is.");
  module.def("reshape", reshape, "input"_a, "shape"_a, kReshapeDoc);
  module.def("permute", permute, "input"_a, "dims"_a, kPermuteDoc);

  def_both(module, tensor, "flatten", flatten, "start_dim"_a = 0, "end_dim"_a = -1,
           "Merge a run of dimensions.");
  def_both(module, tensor, "unsqueeze", unsqueeze, "dim"_a,
           "A view with a new dimension of size 1.");
  def_both(module, tensor, "squeeze", squeeze, "dim"_a = py::none(),
           "A view without dimensions of size 1.");
  def_both(module, tensor, "transpose", transpose, "dim0"_a, "dim1"_a,
           "A view with two dimensions swapped.");
  def_both(module, tensor, "select", select, "dim"_a, "index"_a,
           "A view of one position along `dim`, without that dimension.");
  def_both(
      module, tensor, "narrow",
      [](const Tensor& x, Index dim, Index start, Index length) {
        return narrow(x, dim, start, length);
      },
      "dim"_a, "start"_a, "length"_a, "A view of `length` positions along `dim`.");
  tensor.def_property_readonly(
      "T",
      [](const Tensor& self) {
        Dims reversed = Dims::ascending(self.rank());
        std::ranges::reverse(reversed);
        return permute(self, reversed);
      },
      "A view with the dimensions reversed.");
}

void bind_reductions(py::module_& module, TensorClass& tensor) {
  const auto along_dims =
      [&](const char* name, Tensor (*function)(const Tensor&, const Dims&, bool), const char* doc) {
        def_both(
            module, tensor, name,
            [=](const Tensor& x, std::optional<Dims> dims, bool keepdim) {
              return function(x, dims.value_or(Dims()), keepdim);
            },
            "dim"_a = py::none(), "keepdim"_a = false, doc);
      };
  along_dims("sum", sum, "The sum along some dimensions, or all. Integers and bools sum to int64.");
  along_dims("mean", mean, "The mean along some dimensions, or all.");
  along_dims("amax", amax, "The greatest values. Ties share the gradient.");
  along_dims("amin", amin, "The least values. Ties share the gradient.");
  def_both(module, tensor, "argmax", argmax, "dim"_a = py::none(), "keepdim"_a = false,
           "Where the first greatest value is, along `dim` or in the flattened tensor.");
  def_both(module, tensor, "argmin", argmin, "dim"_a = py::none(), "keepdim"_a = false,
           "Where the first least value is, along `dim` or in the flattened tensor.");
  def_both(
      module, tensor, "var",
      [](const Tensor& x, std::optional<Dims> dims, bool unbiased, bool keepdim,
         std::optional<double> correction) {
        return var(x, dims.value_or(Dims()), correction.value_or(unbiased ? 1 : 0), keepdim);
      },
      "dim"_a = py::none(), "unbiased"_a = true, "keepdim"_a = false, py::kw_only(),
      "correction"_a = py::none(),
      "The variance: sum((x - mean) ** 2) / (n - correction), with a correction of 1 by default.");
}

}  // namespace

void bind_ops(py::module_& module, TensorClass& tensor) {
  bind_copies(module, tensor);
  bind_views(module, tensor);
  bind_reductions(module, tensor);
  def_both(module, tensor, "matmul", matmul, "other"_a,
           "The matrix product. Leading dimensions broadcast.");
  tensor.def("__matmul__", matmul, py::is_operator())
      .def(
          "__rmatmul__", [](const Tensor& self, const Tensor& left) { return matmul(left, self); },
          py::is_operator());
}

}  // namespace rushlight::python
