// Copies, views and products.
#include "bindings/support/bindings.h"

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
      .def("cpu", [](const Tensor& self) { return to(self, Device()); }, "This tensor on the CPU.");

  const std::pair<const char*, DType> conversions[] = {
      {"bool", DType::Bool},        {"byte", DType::UInt8},    {"int", DType::Int32},
      {"long", DType::Int64},       {"float", DType::Float32}, {"double", DType::Float64},
      {"char", DType::Int8},        {"short", DType::Int16},   {"half", DType::Float16},
      {"bfloat16", DType::BFloat16}};
  for (const auto& [name, dtype] : conversions) {
    tensor.def(
        name, [wanted = dtype](const Tensor& self) { return to(self, wanted); },
        text("This tensor as ", dtype, ".").c_str());
  }
  tensor
      .def(
          "to",
          [](const Tensor& self, const py::args& arguments, const py::kwargs& keywords) {
            const Conversion wanted = conversion_from(arguments, keywords);
            const Tensor result = to(to(self, wanted.dtype.value_or(self.dtype())),
                                     wanted.device.value_or(self.device()));
            return wanted.copy && result.is(self) ? clone(self) : result;
          },
          "This tensor with a dtype, on a device, or like another tensor; itself if nothing "
          "changes.")
      .def("type", py::overload_cast<const Tensor&, DType>(to), "dtype"_a,
           "This tensor with another dtype.")
      .def(
          "type_as",
          [](const Tensor& self, const Tensor& other) {
            return to(to(self, other.dtype()), other.device());
          },
          "other"_a, "This tensor with the dtype and device of `other`.")
      .def(
          "repeat",
          [](const Tensor& self, const py::args& counts) {
            return repeat(self, dims_from(counts));
          },
          "Tile this tensor, so many times along each dimension.");
  def_both(module, tensor, "flip", flip, "dims"_a, "A copy with some dimensions reversed.");

  const auto def_join = [&](const char* name, Tensor (*join)(Inputs, Index), const char* doc) {
    module.def(
        name,
        [=](const std::vector<Tensor>& tensors, Index dim, std::optional<Index> axis) {
          return join(tensors, axis.value_or(dim));
        },
        "tensors"_a, "dim"_a = 0, py::kw_only(), "axis"_a = py::none(), doc);
  };
  def_join("cat", cat, "Join tensors along a dimension that they have.");
  def_join("concat", cat, "Another name for `cat`.");
  def_join("stack", stack, "Join tensors of one shape along a new dimension.");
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
  variadic("view", view, "As `reshape`, but an error where that would copy.");
  variadic("expand", expand,
           "A view that repeats dimensions of size 1. A size of -1 stays as it is.");
  const auto like = [&](const char* name, Tensor (*function)(const Tensor&, const Dims&),
                        const char* doc) {
    tensor.def(
        name,
        [=](const Tensor& self, const Tensor& other) { return function(self, other.shape()); },
        "other"_a, doc);
  };
  like("reshape_as", reshape, "`reshape` to the shape of `other`.");
  like("view_as", view, "`view` in the shape of `other`.");
  like("expand_as", expand, "`expand` to the shape of `other`.");
  module.def("reshape", reshape, "input"_a, "shape"_a, kReshapeDoc);
  module.def("permute", permute, "input"_a, "dims"_a, kPermuteDoc);

  def_both(module, tensor, "flatten", flatten, "start_dim"_a = 0, "end_dim"_a = -1,
           "Merge a run of dimensions.");
  def_both(module, tensor, "unflatten", unflatten, "dim"_a, "sizes"_a,
           "Split one dimension into several.");
  def_both(module, tensor, "t", t, "A view of a matrix, transposed.");
  def_both(module, tensor, "unsqueeze", unsqueeze, "dim"_a,
           "A view with a new dimension of size 1.");
  def_both(module, tensor, "squeeze", squeeze, "dim"_a = py::none(),
           "A view without dimensions of size 1.");
  tensor.def("unsqueeze_", unsqueeze_, "dim"_a, "`unsqueeze` in place.")
      .def("squeeze_", squeeze_, "dim"_a = py::none(), "`squeeze` in place.");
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
  tensor.def_property_readonly("T", reverse_dims, "A view with the dimensions reversed.");
}

py::tuple split_by(const Tensor& x, const std::variant<Index, std::vector<Index>>& lengths,
                   Index dim) {
  return py::cast(std::visit([&](const auto& either) { return split(x, either, dim); }, lengths));
}

void bind_splits(py::module_& module, TensorClass& tensor) {
  def_both(module, tensor, "split", split_by, "split_size"_a, "dim"_a = 0,
           "Views of consecutive parts, of one length or of the listed ones.");
  def_both(
      module, tensor, "chunk",
      [](const Tensor& x, Index chunks, Index dim) -> py::tuple {
        return py::cast(chunk(x, chunks, dim));
      },
      "chunks"_a, "dim"_a = 0, "Views of at most `chunks` parts, all but the last of one length.");
  def_both(
      module, tensor, "unbind",
      [](const Tensor& x, Index dim) -> py::tuple { return py::cast(unbind(x, dim)); }, "dim"_a = 0,
      "Views of each position along `dim`.");
}

}  // namespace

void bind_ops(py::module_& module, TensorClass& tensor) {
  bind_copies(module, tensor);
  bind_views(module, tensor);
  bind_splits(module, tensor);
  def_both(module, tensor, "matmul", matmul, "other"_a,
           "The matrix product. Leading dimensions broadcast.");
  def_both(module, tensor, "dot", dot, "other"_a, "The inner product of two vectors.");
  def_both(module, tensor, "mm", mm, "other"_a, "The product of two matrices.");
  def_both(module, tensor, "bmm", bmm, "other"_a, "The products of two stacks of matrices.");
  tensor.def("__matmul__", matmul, py::is_operator())
      .def(
          "__rmatmul__", [](const Tensor& self, const Tensor& left) { return matmul(left, self); },
          py::is_operator());
}

}  // namespace rushlight::python
