#include <pybind11/numpy.h>

#include "bindings/autograd/numpy_arrays.h"
#include "bindings/support/bindings.h"
#include "rushlight/autograd.h"

namespace rushlight::python {
namespace {

std::optional<Index> as_index(py::handle object) {
  if (PyIndex_Check(object.ptr()) == 0) return std::nullopt;
  const Index value = PyNumber_AsSsize_t(object.ptr(), PyExc_OverflowError);
  if (value != -1 || PyErr_Occurred() == nullptr) return value;
  // Every array and tensor has __index__, which refuses all but one integer.
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0 &&
      PyErr_ExceptionMatches(PyExc_OverflowError) == 0)
    throw py::error_already_set();
  PyErr_Clear();
  return std::nullopt;
}

}  // namespace

Tensor as_operand(py::handle object) {
  if (PyFloat_CheckExact(object.ptr()) || PyLong_CheckExact(object.ptr()) || object.is_none())
    return {};
  if (auto tensor = try_cast<std::shared_ptr<TensorImpl>>(object, false))
    return Tensor(*std::move(tensor));
  return py::isinstance<py::array>(object)
             ? operand_from(py::reinterpret_borrow<py::array>(object), Sharing::ForOneCall)
             : Tensor();
}

Tensor to_tensor(py::handle object, std::string_view role) {
  Tensor tensor = as_operand(object);
  if (!tensor.defined()) refuse_argument(role, "a tensor", object);
  return tensor;
}

std::vector<Tensor> tensors_from(const py::object& object, std::string_view role) {
  if (object.is_none()) return {};
  if (Tensor only = as_operand(object); only.defined()) return {std::move(only)};
  if (!py::isinstance<py::iterable>(object))
    refuse_argument(role, "a tensor or an iterable of tensors", object);
  std::vector<Tensor> tensors;
  for (const py::handle item : object) {
    tensors.push_back(as_operand(item));
    if (!tensors.back().defined() && !item.is_none())
      refuse_argument(text("each entry of ", role), "a tensor", item);
  }
  return tensors;
}

Tensor to_store(const Tensor& tensor) {
  return tensor.defined() && tensor.array().is_lent() ? clone(tensor) : tensor;
}

std::optional<Scalar> as_scalar(py::handle object) {
  if (PyBool_Check(object.ptr())) return object.ptr() == Py_True;
  if (PyFloat_Check(object.ptr())) return PyFloat_AS_DOUBLE(object.ptr());
  if (PyLong_Check(object.ptr())) {
    const auto integer = as_index(object);
    if (!integer) throw std::overflow_error(text(running_function(), ": an int must fit 64 bits"));
    return integer;
  }
  // NumPy's scalars, and arrays and tensors that hold one number.
  if (!py::hasattr(object, "item") || !py::hasattr(object, "ndim")) return std::nullopt;
  if (py::isinstance<TensorImpl>(object)) {
    const auto tensor = object.cast<Tensor>();
    if (tensor.numel() != 1 || (tensor.requires_grad() && is_grad_enabled()))
      return std::nullopt;  // a number has no gradient
  } else if (py::isinstance<py::array>(object) && object.cast<py::array>().size() != 1) {
    return std::nullopt;
  }
  const py::object number = object.attr("item")();
  return py::hasattr(number, "item") ? std::nullopt : as_scalar(number);
}

std::optional<Dims> as_dims(py::handle object) {
  if (!py::isinstance<py::tuple>(object) && !py::isinstance<py::list>(object)) {
    const auto only = as_index(object);
    return only ? std::optional(Dims{*only}) : std::nullopt;
  }
  std::vector<Index> values;
  for (const py::handle item : object) {
    const auto value = as_index(item);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return Dims(values);
}

Dims dims_from(const py::args& arguments) {
  const py::object given = arguments.size() == 1 ? py::object(arguments[0]) : py::object(arguments);
  const auto dims = as_dims(given);
  if (!dims) refuse_argument("sizes and dims", "ints", given);
  return *dims;
}

Conversion conversion_from(const py::args& arguments, const py::kwargs& keywords) {
  Conversion wanted;
  const auto take = [&](std::string_view name, py::handle value) {
    if (py::isinstance<DType>(value)) {
      wanted.dtype = value.cast<DType>();
    } else if (py::isinstance<py::str>(value) || py::isinstance<Device>(value)) {
      wanted.device = value.cast<Device>();
    } else if (!value.is_none()) {
      const Tensor model = as_operand(value);
      if (!model.defined()) refuse_argument(name, "a dtype, a device or a tensor", value);
      wanted = {model.dtype(), model.device(), wanted.copy};
    }
  };
  for (const py::handle value : arguments) take("each argument", value);
  for (const auto& [key, value] : keywords) {
    const std::string name = py::str(key);
    if (name == "dtype" || name == "device") {
      take(name, value);
    } else if (name == "copy") {
      wanted.copy = argument_as<bool>(name, value);
    } else if (name != "non_blocking") {  // which only permits a copy to lag
      fail(ErrorKind::DType, running_function(), ": there is no argument '", name,
           "'; it takes dtype, device, non_blocking, copy");
    }
  }
  return wanted;
}

nn::Reduce reduction_named(std::string_view name) {
  for (const nn::Reduce reduction : {nn::Reduce::Mean, nn::Reduce::Sum, nn::Reduce::None}) {
    if (name == name_of(reduction)) return reduction;
  }
  fail(ErrorKind::Value, running_function(),
       ": reduction must be 'mean', 'sum' or 'none', but got '", name, "'");
}

void require_default(std::string_view function, std::string_view argument, bool is_default,
                     std::string_view allowed) {
  if (!is_default) fail(ErrorKind::Unsupported, function, ": ", argument, " can only be ", allowed);
}

}  // namespace rushlight::python
