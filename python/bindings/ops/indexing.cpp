// Subscripts as in NumPy, and the functions that index by tensors.
#include "bindings/autograd/numpy_arrays.h"
#include "bindings/support/bindings.h"
#include "rushlight/subscript.h"

namespace rushlight::python {
namespace {

Slice slice_from(py::handle item) {
  Py_ssize_t start = 0, stop = 0, step = 0;
  if (PySlice_Unpack(item.ptr(), &start, &stop, &step) != 0) throw py::error_already_set();
  // Python's extreme values stand for None.
  return {start == PY_SSIZE_T_MAX && step < 0 ? std::nullopt : std::optional<Index>(start),
          stop == (step < 0 ? PY_SSIZE_T_MIN : PY_SSIZE_T_MAX) ? std::nullopt
                                                               : std::optional<Index>(stop),
          step};
}

Key::value_type entry_from(py::handle item) {
  if (PyLong_CheckExact(item.ptr())) return argument_as<Index>("an index", item);
  if (PySlice_Check(item.ptr())) return slice_from(item);
  if (item.is_none()) return NewDim();
  if (item.is(py::ellipsis())) return Ellipsis();
  if (py::isinstance<TensorImpl>(item)) return item.cast<Tensor>();
  const Tensor values =
      py::isinstance<py::array>(item) ? to_tensor(item, "an index") : tensor_from(item, {});
  // NumPy's bytes are positions, and an empty list has no dtype of its own.
  return values.dtype() == DType::UInt8 || (values.numel() == 0 && is_floating(values.dtype()))
             ? to(values, DType::Int64)
             : values;
}

Key key_from(const py::object& object) {
  if (!py::isinstance<py::tuple>(object)) return {entry_from(object)};
  Key key;
  key.reserve(py::len(object));
  for (const py::handle item : py::reinterpret_borrow<py::tuple>(object))
    key.push_back(entry_from(item));
  return key;
}

Operand values_from(const py::object& value, DType dtype) {
  if (py::isinstance<TensorImpl>(value)) return value.cast<Tensor>();
  if (!py::isinstance<py::array>(value)) {
    if (const auto number = as_scalar(value)) return *number;
  }
  return tensor_from(value, dtype);
}

void def_scatter(py::module_& module, TensorClass& tensor, const std::string& name, Write write,
                 const char* doc) {
  def_both(
      module, tensor, name.c_str(),
      [=](const Tensor& x, Index dim, const Tensor& index, const Operand& source) {
        return scatter(x, dim, index, source, write);
      },
      "dim"_a, "index"_a, "src"_a, doc);
  tensor.def((name + '_').c_str(),
             [=](const Tensor& x, Index dim, const Tensor& index, const Operand& source) {
               return scatter_(x, dim, index, source, write);
             },
             "dim"_a, "index"_a, "src"_a, text("`", name, "` in place.").c_str());
}

}  // namespace

void bind_indexing(py::module_& module, TensorClass& tensor) {
  tensor
      .def("__getitem__",
           [](const Tensor& self, const py::object& key) { return subscript(self, key_from(key)); })
      .def("__setitem__", [](const Tensor& self, const py::object& key, const py::object& value) {
        assign(self, key_from(key), values_from(value, self.dtype()));
      });
  def_both(module, tensor, "gather", gather, "dim"_a, "index"_a,
           "result[i, j] = input[index[i, j], j], for dim 0.");
  def_both(
      module, tensor, "index_select",
      [](const Tensor& x, Index dim, const Tensor& index) {
        if (index.rank() > 1) {
          fail(ErrorKind::Shape, "index_select: the indices must be a vector, but have shape ",
               index.shape());
        }
        return index_select(x, dim, flatten(index));
      },
      "dim"_a, "index"_a, "The listed positions along `dim`.");
  def_scatter(module, tensor, "scatter", Write::Overwrite,
              "A copy with result[index[i, j], j] = src[i, j], for dim 0.");
  def_scatter(module, tensor, "scatter_add", Write::Add, "As `scatter`, but it adds.");
  def_both(
      module, tensor, "nonzero",
      [](const Tensor& x, bool as_tuple) -> py::object {
        return as_tuple ? py::tuple(py::cast(nonzero_by_dim(x))) : py::cast(nonzero(x));
      },
      py::kw_only(), "as_tuple"_a = false,
      "The positions of the nonzero elements: one to a row, or one tensor to a dimension.");
}

}  // namespace rushlight::python
