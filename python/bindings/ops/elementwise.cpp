// Element-wise functions, as functions, methods and operators.
#include <limits>

#include "bindings/support/bindings.h"
#include "ops/checks.h"

namespace rushlight::python {
namespace {

using Binary = Tensor (*)(const Operand&, const Operand&);
using BinaryInPlace = Tensor (*)(const Tensor&, const Operand&);

/// A term on its way to `x`, in the dtype of their sum, so that no step before that wraps around.
Tensor widened_for(const Tensor& x, const Tensor& term) {
  return to(term, std::max(term.dtype(), promote(x.array(), term.array())));
}

/// The difference of two bytes may be negative.
Tensor difference(const Tensor& x, const Tensor& y) {
  return (size_of(x.dtype()) == 1 ? to(x, DType::Float32) : x) - y;
}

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
  void scaled(const std::string& name, Binary function, BinaryInPlace in_place, const char* doc) {
    const auto times = [](const Operand& x, const Operand& other, Scalar alpha) {
      if (alpha.real() == 1) return other;
      return Operand(mul(widened_for(x.beside(other), other.beside(x)), alpha));
    };
    def_both(
        module_, tensor_, name.c_str(),
        [=](const Operand& x, const Operand& other, Scalar alpha) {
          return function(x, times(x, other, alpha));
        },
        "other"_a, py::kw_only(), "alpha"_a = 1, doc);
    tensor_.def((name + '_').c_str(),
                [=](const Tensor& x, const Operand& other, Scalar alpha) {
                  return in_place(x, times(x, other, alpha));
                },
                "other"_a, py::kw_only(), "alpha"_a = 1, in_place_doc(name).c_str());
  }

  void comparison(const std::string& name, Binary function, BinaryInPlace in_place,
                  const char* doc) {
    binary(name, function, in_place, doc);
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

using Bound = std::optional<Operand>;

std::optional<Scalar> number_of(const Bound& bound) {
  return bound ? bound->number() : std::nullopt;
}
bool is_tensor(const Bound& bound) { return bound && !bound->number(); }

Tensor clamp_between(const Tensor& x, const Bound& low, const Bound& high) {
  if (!is_tensor(low) && !is_tensor(high)) return clamp(x, number_of(low), number_of(high));
  const Tensor raised = low ? where(lt(x, *low), *low, x) : x;
  return high ? where(gt(raised, *high), *high, raised) : raised;
}

void bind_bounds(py::module_& module, TensorClass& tensor) {
  for (const std::string name : {"clamp", "clip"}) {
    def_both(module, tensor, name.c_str(), clamp_between, "min"_a = py::none(),
             "max"_a = py::none(), "min(max(x, min), max)");
    tensor.def((name + '_').c_str(), clamp_, "min"_a = py::none(), "max"_a = py::none(),
               "`clamp` in place, between numbers.");
  }
  def_both(
      module, tensor, "clamp_min",
      [](const Tensor& x, const Operand& low) { return clamp_between(x, low, {}); }, "min"_a,
      "max(x, min)");
  def_both(
      module, tensor, "clamp_max",
      [](const Tensor& x, const Operand& high) { return clamp_between(x, {}, high); }, "max"_a,
      "min(x, max)");
  def_both(
      module, tensor, "lerp",
      [](const Tensor& x, const Tensor& end, const Operand& weight) {
        const std::optional<Scalar>& number = weight.number();
        return number ? lerp(x, end, number->real()) : x + weight * difference(end, x);
      },
      "end"_a, "weight"_a, "input + weight * (end - input)");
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
  tensor.def(
      "masked_fill_",
      [](const Tensor& self, const Tensor& mask, const Operand& value) {
        return copy_(self, masked_fill(self, mask, value));
      },
      "mask"_a, "value"_a, "`masked_fill` in place.");
  def_both(module, tensor, "softmax", nn::softmax, "dim"_a, "exp(x) / sum(exp(x)) along `dim`.");
  def_both(module, tensor, "log_softmax", nn::log_softmax, "dim"_a,
           "x - log(sum(exp(x))) along `dim`.");
}

Tensor is_finite(const Tensor& x) { return lt(abs(x), std::numeric_limits<double>::infinity()); }

Tensor is_close(const Tensor& x, const Tensor& y, double rtol, double atol) {
  const Tensor distance = abs(difference(x, y));
  return bitwise_or(eq(x, y), bitwise_and(is_finite(distance), le(distance, atol + rtol * abs(y))));
}

void bind_tests(py::module_& module, TensorClass& tensor) {
  def_both(
      module, tensor, "isnan", [](const Tensor& x) { return ne(x, x); },
      "Whether each element is NaN.");
  def_both(
      module, tensor, "isinf",
      [](const Tensor& x) { return eq(abs(x), std::numeric_limits<double>::infinity()); },
      "Whether each element is infinite.");
  def_both(
      module, tensor, "logical_not", [](const Tensor& x) { return eq(x, 0); },
      "Whether each element is zero.");
  const auto def_logical = [&](const char* name, Binary combine, const char* doc) {
    def_both(
        module, tensor, name,
        [=](const Tensor& x, const Tensor& y) {
          return combine(to(x, DType::Bool), to(y, DType::Bool));
        },
        "other"_a, doc);
  };
  def_logical("logical_and", bitwise_and, "Whether both are nonzero.");
  def_logical("logical_or", bitwise_or, "Whether either is nonzero.");
  def_both(module, tensor, "isfinite", is_finite,
           "Whether each element is neither NaN nor infinite.");
  def_both(module, tensor, "isclose", is_close, "other"_a, "rtol"_a = 1e-5, "atol"_a = 1e-8,
           "|input - other| <= atol + rtol * |other|");
  def_both(
      module, tensor, "allclose",
      [](const Tensor& x, const Tensor& y, double rtol, double atol) {
        return all(is_close(x, y, rtol, atol)).item().real() != 0;
      },
      "other"_a, "rtol"_a = 1e-5, "atol"_a = 1e-8, "Whether `isclose` holds everywhere.");
  def_both(
      module, tensor, "equal",
      [](const Tensor& x, const Tensor& y) {
        return x.shape() == y.shape() && all(eq(x, y)).item().real() != 0;
      },
      "other"_a, "Whether the shapes and all elements are equal.");
}

/// What hand-written optimizers are made of.
void bind_compound_updates(TensorClass& tensor) {
  const auto def_update = [&](const char* name, Binary combine, const char* doc) {
    tensor.def(
        name,
        [=](const Tensor& self, const Tensor& first, const Tensor& second, Scalar value) {
          return add_(self, combine(widened_for(self, first), widened_for(self, second)) * value);
        },
        "tensor1"_a, "tensor2"_a, py::kw_only(), "value"_a = 1, doc);
  };
  def_update("addcmul_", mul, "Add value * tensor1 * tensor2 in place.");
  def_update("addcdiv_", div, "Add value * tensor1 / tensor2 in place.");
}

}  // namespace

void bind_elementwise(py::module_& module, TensorClass& tensor) {
  // Defined first, or pybind11 would take `==` to mean that tensors cannot be hashed.
  tensor.def("__hash__", [](const Tensor& self) { return std::hash<void*>()(self.impl().get()); });

  Binder bind(module, tensor);
  bind.unary("neg", neg, neg_, "-x");
  bind.unary("abs", abs, abs_, "|x|");
  bind.unary("sign", sign, sign_, "-1, 0 or 1.");
  bind.unary("floor", floor, floor_, "The greatest integer not above x.");
  bind.unary("ceil", ceil, ceil_, "The least integer not below x.");
  bind.unary("round", round, round_, "The nearest integer; halves go to the even one.");
  bind.unary("square", square, square_, "x * x");
  bind.unary("reciprocal", reciprocal, reciprocal_, "1 / x");
  bind.unary("sqrt", sqrt, sqrt_, "The square root.");
  bind.unary("rsqrt", rsqrt, rsqrt_, "1 / sqrt(x)");
  bind.unary("exp", exp, exp_, "e ** x");
  bind.unary("log", log, log_, "The natural logarithm.");
  bind.unary("log1p", log1p, log1p_, "log(1 + x), accurate near 0.");
  bind.unary("sin", sin, sin_, "The sine, of radians.");
  bind.unary("cos", cos, cos_, "The cosine, of radians.");
  bind.unary("tanh", tanh, tanh_, "The hyperbolic tangent.");
  bind.unary("sigmoid", sigmoid, sigmoid_, "1 / (1 + exp(-x))");
  bind.unary("relu", relu, relu_, "max(x, 0), with slope 0 at 0.");

  bind.scaled("add", add, add_, "input + alpha * other");
  bind.scaled("sub", sub, sub_, "input - alpha * other");
  bind.binary("mul", mul, mul_, "input * other");
  bind.binary("div", div, div_, "input / other, as floats.");
  bind.binary("floor_divide", floor_divide, floor_divide_, "input // other");
  bind.binary("remainder", remainder, remainder_, "input % other, with the sign of `other`.");
  bind.binary("pow", pow, pow_, "input ** exponent", "exponent");
  bind.binary("bitwise_and", bitwise_and, bitwise_and_, "input & other");
  bind.binary("bitwise_or", bitwise_or, bitwise_or_, "input | other");
  bind.binary("bitwise_xor", bitwise_xor, bitwise_xor_, "input ^ other");
  bind.binary("maximum", maximum, maximum_, "The greater of each pair; NaN if either is.");
  bind.binary("minimum", minimum, minimum_, "The lesser of each pair; NaN if either is.");
  bind.comparison("eq", eq, eq_, "input == other");
  bind.comparison("ne", ne, ne_, "input != other");
  bind.comparison("lt", lt, lt_, "input < other");
  bind.comparison("le", le, le_, "input <= other");
  bind.comparison("gt", gt, gt_, "input > other");
  bind.comparison("ge", ge, ge_, "input >= other");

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
