// Tensors and NumPy arrays share memory in both directions. DLPack and the buffer protocol go
// through NumPy.
#include "bindings/autograd/numpy_arrays.h"

#include "bindings/support/array_precision.h"
#include "bindings/support/bindings.h"

namespace rushlight::python {
namespace {

py::module_ numpy() { return py::module_::import("numpy"); }

bool numpy_has(DType dtype) { return traits_of(dtype).numpy_name != nullptr; }

py::dtype numpy_dtype(DType dtype) {
  if (dtype == DType::Float32) return py::dtype::of<float>();  // faster than by name
  if (!numpy_has(dtype))
    fail(ErrorKind::DType, "NumPy has no ", dtype, "; convert the tensor with .float() first");
  return py::dtype(traits_of(dtype).numpy_name);
}

/// The dtype with the same kind and size, whatever the byte order.
std::optional<DType> equal_dtype(const py::dtype& dtype) {
  for (const DType candidate : kDTypes) {
    // NumPy's letter for a kind is the first of its dtypes' names.
    if (numpy_has(candidate) && traits_of(candidate).numpy_name[0] == dtype.kind() &&
        size_of(candidate) == dtype.itemsize())
      return candidate;
  }
  return std::nullopt;
}

bool holds_numbers(const py::dtype& dtype) {
  return std::string_view("fiub").find(dtype.kind()) != std::string_view::npos;
}

/// The dtype that ops take for such numbers.
DType working_dtype(const py::dtype& dtype) {
  if (!holds_numbers(dtype)) {
    fail(ErrorKind::DType, running_function(),
         ": a tensor holds real numbers or bools, but got data of dtype ",
         std::string(py::str(dtype)));
  }
  if (dtype.kind() == 'f') return DType::Float32;
  if (dtype.kind() == 'b') return DType::Bool;
  return dtype.kind() == 'u' && dtype.itemsize() == 1 ? DType::UInt8 : DType::Int64;
}

/// Why a tensor cannot share this array's memory, or null if it can.
const char* obstacle_to_sharing(const py::array& array) {
  if (array.dtype().byteorder() == '>') return "it is big-endian";
  constexpr int kAligned = 0x100;  // NPY_ARRAY_ALIGNED in NumPy's C API
  if ((array.flags() & kAligned) == 0) return "its elements are not aligned";
  return nullptr;
}

constexpr const char* kOwnerName = "rushlight.Array";

const Array* origin_of(const py::array& array) {
  py::object base = array;
  while (base && py::isinstance<py::array>(base))
    base = py::reinterpret_borrow<py::array>(base).base();
  return PyCapsule_IsValid(base.ptr(), kOwnerName) != 0
             ? py::reinterpret_borrow<py::capsule>(base).get_pointer<Array>()
             : nullptr;
}

/// The rank of the first number in nested lists, if that number is a tensor.
int rank_of_entries(py::object data) {
  int depth = 0;
  for (; depth <= kMaxRank && (py::isinstance<py::list>(data) || py::isinstance<py::tuple>(data)) &&
         py::len(data) > 0;
       ++depth)
    data = data[py::int_(0)];
  const bool is_entry =
      depth > 0 && py::isinstance<TensorImpl>(data) && data.cast<Tensor>().numel() == 1;
  return is_entry ? data.cast<Tensor>().rank() : 0;
}

/// On the CPU, and in a dtype that NumPy has.
Tensor readable(const Tensor& tensor) {
  const Tensor values = to(tensor, Device());
  return numpy_has(values.dtype()) ? values : to(values, DType::Float32);
}

/// The data, with its tensors readable. Like the function above, it goes by a list's first entry.
py::object on_host(py::handle data, int depth = 0) {
  if (py::isinstance<TensorImpl>(data)) return py::cast(readable(data.cast<Tensor>()));
  auto same = py::reinterpret_borrow<py::object>(data);
  const bool has_entries =
      (py::isinstance<py::list>(data) || py::isinstance<py::tuple>(data)) && py::len(data) > 0;
  if (!has_entries || depth > kMaxRank) return same;
  const py::object first = same[py::int_(0)];
  if (on_host(first, depth + 1).is(first)) return same;
  py::list moved;
  for (const py::handle entry : data) moved.append(on_host(entry, depth + 1));
  return moved;
}

Tensor share(const py::array& array, DType dtype, Sharing sharing) {
  const bool is_lent = sharing == Sharing::ForOneCall;
  const Dims shape(std::vector<Index>(array.shape(), array.shape() + array.ndim()));
  Dims strides = shape;
  for (int axis = 0; axis < shape.size(); ++axis)
    strides[axis] = array.strides(axis) / array.itemsize();
  // An array that came from a tensor goes back to its storage, or round trips would chain up.
  if (const Array* origin = origin_of(array); origin != nullptr && origin->dtype() == dtype &&
                                              origin->is_writable() == array.writeable() &&
                                              (origin->is_lent() || !is_lent)) {
    return Tensor(origin->window_at(shape, strides, array.data()));
  }
  return Tensor(Array::borrow(const_cast<void*>(array.data()), dtype, shape, strides, hold(array),
                              array.writeable(), is_lent));
}

/// Into pooled memory, which is aligned for the kernels.
Tensor copy_as(const py::array& array, DType dtype) {
  working_dtype(array.dtype());  // refuses what is not a number
  if (!numpy_has(dtype)) return to(copy_as(array, DType::Float32), dtype);
  if (dtype == DType::Int64 && array.dtype().kind() == 'u' && array.itemsize() == 8 &&
      array.size() > 0 && array.attr("max")() > py::int_(INT64_MAX)) {
    fail(ErrorKind::Value, "tensor: ", std::string(py::str(array.attr("max")())),
         " does not fit int64");
  }
  Tensor result =
      empty(Dims(std::vector<Index>(array.shape(), array.shape() + array.ndim())), dtype);
  call_python(numpy().attr("copyto"), py::make_tuple(to_numpy(result), array, "unsafe"));
  return result;
}

Tensor from_numpy(const py::object& object) {
  if (!py::isinstance<py::array>(object)) refuse_argument("array", "a NumPy array", object);
  const auto array = py::reinterpret_borrow<py::array>(object);
  const auto dtype = equal_dtype(array.dtype());
  if (!dtype) {
    fail(ErrorKind::DType, "from_numpy: cannot share an array of dtype ",
         std::string(py::str(array.dtype())),
         ", which tensors lack. rl.tensor() copies and converts");
  }
  if (const char* obstacle = obstacle_to_sharing(array)) {
    fail(ErrorKind::Value, "from_numpy: cannot share this array, because ", obstacle,
         ". rl.tensor() copies it");
  }
  return share(array, *dtype, Sharing::OnPurpose);
}

Tensor from_dlpack(const py::object& source) {
  if (py::isinstance<TensorImpl>(source)) return source.cast<Tensor>().detach();
  if (!py::hasattr(source, "__dlpack__"))
    refuse_argument("source", "an object with __dlpack__", source);
  return from_numpy(numpy().attr("from_dlpack")(source));
}

/// DLPack allows negative strides, but PyTorch ends the process when it meets one.
py::object to_dlpack(const Tensor& self, const py::kwargs& options) {
  const Array& data = self.array();
  Dims strides = data.strides();
  for (int axis = 0; axis < data.rank(); ++axis) {
    if (data.size(axis) == 1 || data.numel() == 0) strides[axis] = std::abs(strides[axis]);
  }
  py::array array = to_numpy(Tensor(data.window(data.shape(), strides, data.offset())));
  if (std::ranges::any_of(strides, [](Index stride) { return stride < 0; })) {
    if (!py::bool_(options.attr("get")("copy"))) {
      throw py::buffer_error(text("DLPack: cannot share a tensor with the negative strides ",
                                  strides, "; clone() it first"));
    }
    array = array.attr("copy")();
  }
  return array.attr("__dlpack__")(**options);
}

}  // namespace

py::array to_numpy(const Tensor& tensor) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): host_data() lets threads run
  const Array values = tensor.array();
  const void* data = tensor.host_data();
  std::vector<Index> strides;
  for (const Index stride : values.strides()) strides.push_back(stride * size_of(values.dtype()));
  const py::capsule owner(new Array(values), kOwnerName,
                          [](void* array) { delete static_cast<Array*>(array); });
  py::array array(numpy_dtype(values.dtype()), values.shape(), std::move(strides), data, owner);
  if (!values.is_writable()) array.attr("setflags")("write"_a = false);
  return array;
}

py::array values_for_numpy(const Tensor& tensor) { return to_numpy(readable(tensor.detach())); }

Tensor operand_from(const py::array& array, Sharing sharing) {
  if (!holds_numbers(array.dtype())) return {};
  const std::optional<DType> own = equal_dtype(array.dtype());
  DType dtype = working_dtype(array.dtype());
  if (own && own != dtype && call_computes_in(*own)) dtype = *own;
  const bool shareable = own == dtype && obstacle_to_sharing(array) == nullptr;
  return shareable ? share(array, dtype, sharing) : copy_as(array, dtype);
}

Tensor tensor_from(py::handle data, std::optional<DType> dtype) {
  // Asked for a dtype of integers, NumPy refuses Python's numbers that do not fit it.
  const bool checks_range = dtype && !is_floating(*dtype) &&
                            (py::isinstance<py::list>(data) || py::isinstance<py::int_>(data));
  py::array array = call_python(
      numpy().attr("asarray"),
      py::make_tuple(on_host(data), checks_range ? py::object(numpy_dtype(*dtype)) : py::none()));
  // As in PyTorch, a tensor with one element counts as a number in a list.
  for (int rank = rank_of_entries(py::reinterpret_borrow<py::object>(data)); rank > 0; --rank)
    array = array.attr("squeeze")(-1);
  const bool stays_int32 = equal_dtype(array.dtype()) == DType::Int32;
  return copy_as(array, dtype.value_or(stays_int32 ? DType::Int32 : working_dtype(array.dtype())));
}

void bind_numpy(py::module_& module, TensorClass& tensor) {
  module.def(
      "from_numpy", from_numpy, "array"_a,
      "A tensor that shares the array's memory, whatever its strides. Says why if it cannot.");
  module.def("from_dlpack", from_dlpack, "source"_a,
             "A tensor that shares the memory of any object with `__dlpack__`, such as PyTorch's "
             "tensors.");

  const auto def_protocol = [&](const char* name, py::handle Callbacks::* callback) {
    tensor.def(name, [callback](const py::object& self, const py::args& arguments,
                                const py::kwargs& keywords) {
      return call_python(callbacks().*callback, py::make_tuple(self) + arguments, keywords);
    });
  };
  def_protocol("__array_ufunc__", &Callbacks::array_ufunc);
  def_protocol("__array_function__", &Callbacks::array_function);
  tensor.attr("__array_priority__") = 1000;  // so that `masked_array + tensor` is a tensor
  tensor
      .def("numpy", to_numpy,
           "An array that shares this tensor's memory. Autograd cannot see writes through it.")
      .def(
          "tolist", [](const Tensor& self) { return values_for_numpy(self).attr("tolist")(); },
          "The values as nested lists.")
      .def(
          "__array__",
          [](const Tensor& self, const py::object& dtype, const py::object& copy) {
            return numpy().attr("array")(to_numpy(self), dtype, "copy"_a = copy);
          },
          "dtype"_a = py::none(), "copy"_a = py::none())
      .def("__dlpack__", to_dlpack)
      .def("__dlpack_device__",
           [](const Tensor& self) { return to_numpy(self).attr("__dlpack_device__")(); });
}

}  // namespace rushlight::python
