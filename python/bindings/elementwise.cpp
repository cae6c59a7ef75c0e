// Element-wise functions, as functions, methods and operators.
#include "bindings.h"

namespace rushlight::python {
namespace {

using Binary = Tensor (*)(const Operand&, const Operand&);
using BinaryInPlace = Tensor (*)(const Tensor&, const Operand&);

class Binder {
 public:
  Binder(py::module_& module, TensorClass& tensor) : module_(module), tensor_(tensor) {}

  void unary(const std::string& name, Tensor (*function)(const Tensor&),
             Tensor (*in_place)(const Tensor&), const char* doc) {
    def_both(module_, tensor_, name.c_str(), function, doc);
    tensor_.def((name + '_').c_str(), in_place, in_place_doc(name).c_str());
  }

  void binary(const std::string& name, Binary function, BinaryInPlace in_place, const char* doc) {
    def_both(module_, tensor_, name.c_str(), function, "other"_a, doc);
    tensor_.def((name + '_').c_str(), in_place, "other"_a, in_place_doc(name).c_str());
  }

  /// For add and sub, which can scale their second operand.
  void scaled(const std::string& name, Binary function, BinaryInPlace in_place, const char* doc) {
    const auto times = [](const Operand& other, Scalar alpha) {
      return alpha.real() == 1 ? other : mul(other, alpha);
    };
    def_both(
        module_, tensor_, name.c_str(),
        [=](const Operand& x, const Operand& other, Scalar alpha) {
          return function(x, times(other, alpha));
        },
        "other"_a, py::kw_only(), "alpha"_a = 1, doc);
    tensor_.def((name + '_').c_str(),
                [=](const Tensor& x, const Operand& other, Scalar alpha) {
                  return in_place(x, times(other, alpha));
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
  tensor.def("__neg__", neg).def("__abs__", abs).def("__pos__", [](const Tensor& self) {
    return self;
  });

  def_both(module, tensor, "clamp", clamp, "min"_a = py::none(), "max"_a = py::none(),
           "min(max(x, min), max)");
  tensor.def("clamp_", clamp_, "min"_a = py::none(), "max"_a = py::none(), "`clamp` in place.");
  def_both(module, tensor, "lerp", lerp, "end"_a, "weight"_a, "input + weight * (end - input)");
  tensor.def("lerp_", lerp_, "end"_a, "weight"_a, "`lerp` in place.");
}

}  // namespace rushlight::python
