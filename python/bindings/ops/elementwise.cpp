// Element-wise functions, as functions, methods and operators.
#include "bindings/support/bindings.h"

namespace rushlight::python {
namespace {

using Binary = Tensor (*)(const Operand&, const Operand&);
using BinaryInPlace = Tensor (*)(const Tensor&, const Operand&);
using Scaled = Tensor (*)(const Operand&, const Operand&, Scalar);
using ScaledInPlace = Tensor (*)(const Tensor&, const Operand&, Scalar);

class Binder {
 public:
  Binder(py::module_& module, TensorClass& tensor) : module_(module), tensor_(tensor) {}

  void unary(const std::string& name, Tensor (*function)(const Tensor&),
             Tensor (*in_place)(const Tensor&), const char* doc) {
    def_both(module_, tensor_, name.c_str(), function, doc);
    tensor_.def((name + '_').c_str(), in_place, in_place_doc(name).c_str());
  }

  void binary(const std::string& name, Binary function, BinaryInPlace in_place, const char* doc,
              const char* second = "other") {
    def_both(module_, tensor_, name.c_str(), function, py::arg(second), doc);
    tensor_.def((name + '_').c_str(), in_place, py::arg(second), in_place_doc(name).c_str());
  }

  /// For add and sub, which can scale their second operand.
  void scaled(const std::string& name, Scaled function, ScaledInPlace in_place, const char* doc) {
    def_both(module_, tensor_, name.c_str(), function, "other"_a, py::kw_only(), "alpha"_a = 1,
             doc);
    tensor_.def((name + '_').c_str(), in_place, "other"_a, py::kw_only(), "alpha"_a = 1,
                in_place_doc(name).c_str());
  }

  /// The operator, such as `x < y`.
  void comparison(const std::string& name, Binary function) {
    tensor_.def(text("__", name, "__").c_str(), function, py::is_operator());
  }

  /// `x + y`, `y + x` and `x += y`.
  void operators(const std::string& name, Binary function, BinaryInPlace in_place) {
    tensor_.def(text("__", name, "__").c_str(), function, py::is_operator())
        .def(
            text("__r", name, "__").c_str(),
            [=](const Operand& x, const Operand& y) { return function(y, x); }, py::is_operator())
        .def(text("__i", name, "__").c_str(), in_place, py::is_operator());
  }

 private:
  static std::string in_place_doc(const std::string& name) {
    return text("`", name, "` in place.");
  }

  py::module_& module_;
  TensorClass& tensor_;
};

void bind_bounds(py::module_& module, TensorClass& tensor) {
  for (const std::string name : {"clamp", "clip"}) {
    def_both(module, tensor, name.c_str(), clamp_between, "min"_a = py::none(),
             "max"_a = py::none(), "min(max(x, min), max)");
    tensor.def((name + '_').c_str(), clamp_, "min"_a = py::none(), "max"_a = py::none(),
               "`clamp` in place, between numbers.");
  }
  def_both(module, tensor, "clamp_min", clamp_min, "min"_a, "max(x, min)");
  def_both(module, tensor, "clamp_max", clamp_max, "max"_a, "min(x, max)");
  def_both(module, tensor, "lerp",
           py::overload_cast<const Tensor&, const Tensor&, const Operand&>(lerp), "end"_a,
           "weight"_a, "input + weight * (end - input)");
  tensor.def(
      "lerp_",
      [](const Tensor& x, const Tensor& end, Scalar weight) {
        return lerp_(x, end, weight.real());
      },
      "end"_a, "weight"_a, "`lerp` in place, by a number.");
}

void bind_choices(py::module_& module, TensorClass& tensor) {
  module.def("where", where, "condition"_a, "input"_a, "other"_a,
             "`input` where the condition holds, and `other` elsewhere.");
  module.def(
      "where",
      [](const Tensor& condition) { return py::tuple(py::cast(nonzero_by_dim(condition))); },
      "condition"_a);
  def_both(module, tensor, "masked_fill", masked_fill, "mask"_a, "value"_a,
           "A copy with `value` wherever the mask is true.");
  tensor.def("masked_fill_", masked_fill_, "mask"_a, "value"_a, "`masked_fill` in place.");
  def_both(module, tensor, "softmax", nn::softmax, "dim"_a, "exp(x) / sum(exp(x)) along `dim`.");
  def_both(module, tensor, "log_softmax", nn::log_softmax, "dim"_a,
           "x - log(sum(exp(x))) along `dim`.");
}

void bind_tests(py::module_& module, TensorClass& tensor) {
  def_both(module, tensor, "isnan", isnan, "Whether each element is NaN.");
  def_both(module, tensor, "isinf", isinf, "Whether each element is infinite.");
  def_both(module, tensor, "logical_not", logical_not, "Whether each element is zero.");
  def_both(module, tensor, "logical_and", logical_and, "other"_a, "Whether both are nonzero.");
  def_both(module, tensor, "logical_or", logical_or, "other"_a, "Whether either is nonzero.");
  def_both(module, tensor, "isfinite", isfinite,
           "Whether each element is neither NaN nor infinite.");
  def_both(module, tensor, "isclose", isclose, "other"_a, "rtol"_a = 1e-5, "atol"_a = 1e-8,
           "|input - other| <= atol + rtol * |other|");
  def_both(module, tensor, "allclose", allclose, "other"_a, "rtol"_a = 1e-5, "atol"_a = 1e-8,
           "Whether `isclose` holds everywhere.");
  def_both(module, tensor, "equal", equal, "other"_a,
           "Whether the shapes and all elements are equal.");
}

/// What hand-written optimizers are made of.
void bind_compound_updates(TensorClass& tensor) {
  tensor
      .def("addcmul_", addcmul_, "tensor1"_a, "tensor2"_a, py::kw_only(), "value"_a = 1,
           "Add value * tensor1 * tensor2 in place.")
      .def("addcdiv_", addcdiv_, "tensor1"_a, "tensor2"_a, py::kw_only(), "value"_a = 1,
           "Add value * tensor1 / tensor2 in place.");
}

}  // namespace

void bind_elementwise(py::module_& module, TensorClass& tensor) {
  // Defined first, or pybind11 would take `==` to mean that tensors cannot be hashed.
  tensor.def("__hash__", [](const Tensor& self) { return std::hash<void*>()(self.impl().get()); });

  Binder bind(module, tensor);
#define RUSHLIGHT_BIND(name, meaning) bind.unary(#name, name, name##_, meaning);
  RUSHLIGHT_UNARY_FUNCTIONS(RUSHLIGHT_BIND)
#undef RUSHLIGHT_BIND
#define RUSHLIGHT_BIND(name, meaning) bind.binary(#name, name, name##_, meaning);
  RUSHLIGHT_BINARY_FUNCTIONS(RUSHLIGHT_BIND)
#undef RUSHLIGHT_BIND
  bind.scaled("add", add, add_, "input + alpha * other");
  bind.scaled("sub", sub, sub_, "input - alpha * other");
  bind.binary("pow", pow, pow_, "input ** exponent", "exponent");

  bind.comparison("eq", eq);
  bind.comparison("ne", ne);
  bind.comparison("lt", lt);
  bind.comparison("le", le);
  bind.comparison("gt", gt);
  bind.comparison("ge", ge);
  bind.operators("add", add, add_);
  bind.operators("sub", sub, sub_);
  bind.operators("mul", mul, mul_);
  bind.operators("truediv", div, div_);
  bind.operators("floordiv", floor_divide, floor_divide_);
  bind.operators("mod", remainder, remainder_);
  bind.operators("pow", pow, pow_);
  bind.operators("and", bitwise_and, bitwise_and_);
  bind.operators("or", bitwise_or, bitwise_or_);
  bind.operators("xor", bitwise_xor, bitwise_xor_);
  tensor.def("__invert__", bitwise_not);
  tensor.def("__neg__", neg).def("__abs__", abs).def("__pos__", [](const Tensor& self) {
    return self;
  });

  bind_bounds(module, tensor);
  bind_choices(module, tensor);
  bind_tests(module, tensor);
  bind_compound_updates(tensor);
}

}  // namespace rushlight::python
