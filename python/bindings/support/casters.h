// How Rushlight's argument types look from Python.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bindings/support/pybind11_internals.h"
#include "rushlight/nn/functional.h"
#include "rushlight/ops.h"
#include "rushlight/tensor_impl.h"

namespace rushlight::python {

/// A tensor, or None.
struct MaybeTensor : Tensor {
  MaybeTensor() = default;
  MaybeTensor(Tensor tensor) : Tensor(std::move(tensor)) {}
};

/// One number, a sequence of them, or None for an empty list.
template <class T>
struct Numbers : std::vector<T> {};

/// A Tensor, or a NumPy array of numbers as operand_from() takes it. Undefined for anything else.
Tensor as_operand(py::handle object);
std::optional<Scalar> as_scalar(py::handle object);
/// An integer, or a sequence of them.
std::optional<Dims> as_dims(py::handle object);
nn::Reduce reduction_named(std::string_view name);

}  // namespace rushlight::python

namespace pybind11 {

template <>
struct polymorphic_type_hook<rushlight::TensorImpl> {
  static const void* get(const rushlight::TensorImpl* tensor, const std::type_info*& type) {
    if (tensor != nullptr && tensor->is_parameter) type = &typeid(rushlight::ParameterImpl);
    return tensor;
  }
};

namespace detail {

/// A base for casters of types without a default constructor.
template <class T>
class optional_value_caster {
 public:
  template <class>
  using cast_op_type = T&;
  explicit operator T&() { return *value_; }  // NOLINT(bugprone-unchecked-optional-access)

 protected:
  bool accept(std::optional<T> value) {
    value_ = std::move(value);
    return value_.has_value();
  }

 private:
  std::optional<T> value_;
};

/// Python's Tensor wraps the TensorImpl, so that one tensor is one Python object.
template <>
struct type_caster<rushlight::Tensor> {
  PYBIND11_TYPE_CASTER(rushlight::Tensor,
                       io_name("rushlight._core.Tensor | numpy.ndarray", "rushlight._core.Tensor"));

  bool load(handle source, bool /*convert*/) {
    value = rushlight::python::as_operand(source);
    return value.defined();
  }
  static handle cast(const rushlight::Tensor& tensor, return_value_policy policy, handle parent) {
    return make_caster<std::shared_ptr<rushlight::TensorImpl>>::cast(tensor.impl(), policy, parent);
  }
};

template <>
struct type_caster<rushlight::python::MaybeTensor> {
  PYBIND11_TYPE_CASTER(rushlight::python::MaybeTensor,
                       make_caster<rushlight::Tensor>::name + const_name(" | None"));

  bool load(handle source, bool /*convert*/) {
    value = rushlight::python::as_operand(source);
    return value.defined() || source.is_none();
  }
  static handle cast(const rushlight::Tensor& tensor, return_value_policy policy, handle parent) {
    return make_caster<rushlight::Tensor>::cast(tensor, policy, parent);
  }
};

/// A device, or its name.
template <>
struct type_caster<rushlight::Device> : type_caster_base<rushlight::Device> {
  static constexpr auto name = io_name("rushlight._core.device | str", "rushlight._core.device");

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): that is how casters are extended
  bool load(handle source, bool convert) {
    if (!isinstance<str>(source)) return type_caster_base::load(source, convert);
    named_ = rushlight::Device(source.cast<std::string>());
    value = &named_;
    return true;
  }

 private:
  rushlight::Device named_;
};

template <>
struct type_caster<rushlight::Scalar> : optional_value_caster<rushlight::Scalar> {
  static constexpr auto name = io_name("float", "typing.Any");

  bool load(handle source, bool /*convert*/) {
    return accept(rushlight::python::as_scalar(source));
  }
  static handle cast(rushlight::Scalar number, return_value_policy /*policy*/, handle /*parent*/) {
    if (number.is_real()) return PyFloat_FromDouble(number.real());
    if (number.dtype() == rushlight::DType::Bool) return PyBool_FromLong(number.integer());
    return PyLong_FromLongLong(number.integer());
  }
};

template <>
struct type_caster<rushlight::Operand> : optional_value_caster<rushlight::Operand> {
  static constexpr auto name = make_caster<rushlight::Tensor>::name + const_name(" | float");

  bool load(handle source, bool /*convert*/) {
    if (rushlight::Tensor tensor = rushlight::python::as_operand(source); tensor.defined()) {
      return accept(std::move(tensor));
    }
    return accept(rushlight::python::as_scalar(source));
  }
};

template <>
struct type_caster<rushlight::Dims> : optional_value_caster<rushlight::Dims> {
  static constexpr auto name = io_name("int | collections.abc.Sequence[int]", "tuple[int, ...]");

  bool load(handle source, bool /*convert*/) { return accept(rushlight::python::as_dims(source)); }
  static handle cast(const rushlight::Dims& dims, return_value_policy /*policy*/,
                     handle /*parent*/) {
    tuple result(dims.size());
    for (int axis = 0; axis < dims.size(); ++axis) result[axis] = dims[axis];
    return result.release();
  }
};

template <>
struct type_caster<rushlight::nn::Pair> : optional_value_caster<rushlight::nn::Pair> {
  static constexpr auto name =
      io_name("int | tuple[int, int] | collections.abc.Sequence[int]", "tuple[int, int]");

  bool load(handle source, bool /*convert*/) {
    const auto dims = rushlight::python::as_dims(source);
    return dims && (dims->size() == 1 || dims->size() == 2) && accept({{(*dims)[0], dims->back()}});
  }
  static handle cast(rushlight::nn::Pair pair, return_value_policy /*policy*/, handle /*parent*/) {
    return make_tuple(pair.y, pair.x).release();
  }
};

template <>
struct type_caster<rushlight::nn::Reduce> : optional_value_caster<rushlight::nn::Reduce> {
  static constexpr auto name = const_name("str");

  bool load(handle source, bool /*convert*/) {
    return isinstance<str>(source) &&
           accept(rushlight::python::reduction_named(source.cast<std::string>()));
  }
  static handle cast(rushlight::nn::Reduce reduction, return_value_policy /*policy*/,
                     handle /*parent*/) {
    return str(name_of(reduction)).release();
  }
};

template <class T>
struct type_caster<rushlight::python::Numbers<T>> {
  using Numbers = rushlight::python::Numbers<T>;
  PYBIND11_TYPE_CASTER(Numbers,
                       (make_caster<std::variant<T, std::vector<T>, std::monostate>>::name));

  bool load(handle source, bool convert) {
    make_caster<T> one;
    make_caster<std::vector<T>> many;
    if (many.load(source, convert))
      value = {cast_op<std::vector<T>>(many)};
    else if (one.load(source, convert))
      value = {{cast_op<T>(one)}};
    return source.is_none() || !value.empty();
  }
};

}  // namespace detail
}  // namespace pybind11
