#include <pybind11/numpy.h>

#include "bindings.h"
#include "numpy_arrays.h"
#include "rushlight/autograd.h"

namespace rushlight::python {
namespace {

std::optional<Index> as_index(py::handle object) {
  if (PyIndex_Check(object.ptr()) == 0) return std::nullopt;
  const Index value = PyNumber_AsSsize_t(object.ptr(), PyExc_OverflowError);
  if (value == -1 && PyErr_Occurred() != nullptr) throw py::error_already_set();
  return value;
}

}  // namespace

Tensor as_operand(py::handle object) {
  if (PyFloat_CheckExact(object.ptr()) || PyLong_CheckExact(object.ptr()) || object.is_none())
    return {};
  py::detail::make_caster<std::shared_ptr<TensorImpl>> caster;
  if (caster.load(object, false))
    return Tensor(py::detail::cast_op<std::shared_ptr<TensorImpl>>(caster));
  return py::isinstance<py::array>(object) ? operand_from(py::reinterpret_borrow<py::array>(object))
                                           : Tensor();
}

Tensor to_tensor(py::handle object, std::string_view role) {
  Tensor tensor = as_operand(object);
  if (!tensor.defined())
    fail(ErrorKind::DType, role, " must be a tensor, but got ", Py_TYPE(object.ptr())->tp_name);
  return tensor;
}

std::vector<Tensor> tensors_from(const py::object& object) {
  if (object.is_none()) return {};
  if (Tensor only = as_operand(object); only.defined()) return {std::move(only)};
  std::vector<Tensor> tensors;
  for (const py::handle item : object)
    tensors.push_back(item.is_none() ? Tensor() : to_tensor(item, "each entry"));
  return tensors;
}

std::optional<Scalar> as_scalar(py::handle object) {
  if (PyBool_Check(object.ptr())) return object.ptr() == Py_True;
  if (PyFloat_Check(object.ptr())) return PyFloat_AS_DOUBLE(object.ptr());
  if (PyLong_Check(object.ptr())) return as_index(object);
  // NumPy's scalars, and arrays and tensors that hold one number.
  if (!py::hasattr(object, "item") || !py::hasattr(object, "ndim")) return std::nullopt;
  if (py::isinstance<TensorImpl>(object)) {
    const auto tensor = object.cast<Tensor>();
    if (tensor.numel() != 1 || (tensor.requires_grad() && is_grad_enabled()))
      return std::nullopt;  // a number has no gradient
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
  const auto dims =
      as_dims(arguments.size() == 1 ? py::object(arguments[0]) : py::object(arguments));
  if (!dims)
    fail(ErrorKind::DType, "sizes and dims must be integers, but got ",
         std::string(py::repr(arguments)));
  return *dims;
}

Conversion conversion_from(const py::args& arguments, const py::kwargs& keywords) {
  Conversion wanted;
  const auto take = [&](py::handle value) {
    if (py::isinstance<DType>(value)) {
      wanted.dtype = value.cast<DType>();
    } else if (py::isinstance<py::str>(value) || py::isinstance<Device>(value)) {
      wanted.device = value.cast<Device>();
    } else if (!value.is_none()) {
      const Tensor model = to_tensor(value, "to: what is no dtype or device");
      wanted = {model.dtype(), model.device(), wanted.copy};
    }
  };
  for (const py::handle value : arguments) take(value);
  for (const auto& [key, value] : keywords) {
    const std::string name = py::str(key);
    if (name == "dtype" || name == "device") {
      take(value);
    } else if (name == "copy") {
      wanted.copy = value.cast<bool>();
    } else if (name != "non_blocking") {  // which only permits a copy to lag
      fail(ErrorKind::DType, "to: there is no argument '", name, "'");
    }
  }
  return wanted;
}

nn::Reduce reduction_named(std::string_view name) {
  for (const nn::Reduce reduction : {nn::Reduce::Mean, nn::Reduce::Sum, nn::Reduce::None}) {
    if (name == name_of(reduction)) return reduction;
  }
  fail(ErrorKind::Value, "reduction must be 'mean', 'sum' or 'none', but got '", name, "'");
}

void require_default(std::string_view function, std::string_view argument, bool is_default,
                     std::string_view allowed) {
  if (!is_default) fail(ErrorKind::Unsupported, function, ": ", argument, " can only be ", allowed);
}

}  // namespace rushlight::python
