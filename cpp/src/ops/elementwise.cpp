// One op serves every formula in backend/formulas.h.
#include "ops/elementwise.h"

#include <array>
#include <limits>

#include "array/compute.h"
#include "autograd/strides.h"
#include "ops/catalog.h"
#include "ops/checks.h"
#include "ops/derivatives.h"
#include "ops/promotion.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"

namespace rushlight {
namespace {

/// Whether `variable` stands in the expression as a name of its own.
constexpr bool mentions(std::string_view expression, char variable) {
  const auto continues_name = [&](std::size_t at) {
    const char c = at < expression.size() ? expression[at] : ' ';
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_';
  };
  for (std::size_t at = 0; at < expression.size(); ++at) {
    if (expression[at] == variable && !continues_name(at - 1) && !continues_name(at + 1))
      return true;
  }
  return false;
}

struct Derivative {
  constexpr Derivative(std::string_view expression)
      : uses_x(mentions(expression, 'x')),
        uses_y(mentions(expression, 'y')),
        is_identity(expression == "g") {}
  bool uses_x, uses_y, is_identity;
};

struct FormulaFacts {
  std::string_view name;
  int arity;
  FormulaKind kind;
  bool uses_p, uses_q;
  std::array<Derivative, 2> derivatives;
};

#define RUSHLIGHT_DESCRIBE(name, arity, kind, value, dx, dy) \
  FormulaFacts{#name,                                        \
               arity,                                        \
               FormulaKind::kind,                            \
               mentions(#value, 'p'),                        \
               mentions(#value, 'q'),                        \
               {Derivative(#dx), Derivative(#dy)}},
constexpr std::array kFacts{RUSHLIGHT_FORMULAS(RUSHLIGHT_DESCRIBE)};
#undef RUSHLIGHT_DESCRIBE

/// The others take random numbers, are reached through "where", differ only in their gradient, or
/// only serve second derivatives.
bool is_storable(Formula formula) {
  return formula != Formula::drop && formula != Formula::choose &&
         formula != Formula::leaky_relu_ && formula != Formula::normal_cdf &&
         formula != Formula::product;
}

class Map : public Op {
 public:
  explicit Map(const Elementwise& function)
      : facts_(kFacts[static_cast<int>(function.formula)]),
        expression_{function.formula, function.p, function.q} {}

  std::string_view name() const override { return facts_.name; }
  OpTraits traits() const override {
    return {.stored_as = expression_.formula == Formula::leaky_relu_ ? "leaky_relu" : ""};
  }

  Record attributes() const override {
    Record record;
    if (facts_.uses_p) record.set("p", expression_.p);
    if (facts_.uses_q) record.set("q", expression_.q);
    return record;
  }

  Array forward(ForwardCall& call) const override {
    const bool compares = facts_.kind == FormulaKind::Test;
    for (const Array& input : call.inputs()) {
      if (!compares || !input.defined()) check_arithmetic(name(), input);
    }
    const Array& x = call.input(0);
    Array y = facts_.arity > 1 ? call.input(1) : Array();
    const Dims shape = broadcast_shapes(name(), x.shape(), y.shape());
    const DType promoted = y.defined() ? promote(x, y) : x.dtype();
    const DType common = facts_.kind == FormulaKind::Real ? real_dtype(promoted) : promoted;
    const DType dtype = compares ? DType::Bool : common;
    if (facts_.kind == FormulaKind::Bits && is_floating(common)) {
      fail(ErrorKind::DType, name(), ": takes bools and integers, but got ", x.dtype(), " and ",
           y.dtype());
    }
    if (common == DType::Bool &&
        (expression_.formula == Formula::sub || expression_.formula == Formula::neg)) {
      fail(ErrorKind::DType, name(),
           ": bools have no negatives; use ~ or ^, or convert them first");
    }

    if (call.in_place()) {
      check_fits(x, shape, dtype);
      if (y.defined() && y.may_overlap(x) && !y.is_same_window(x)) y = copy_of(y);
    }
    keep_variables(call, x, y);
    const Array& model = x.shape() == shape || y.shape() != shape ? x : y;
    Array result =
        call.in_place() ? x : Array::empty(shape, model.expanded(shape).order(), dtype, x.device());
    Expression expression = expression_;
    expression.arithmetic = arithmetic_for(common, x, y);
    if (compares && is_floating(common) && common != expression.arithmetic) {
      // Floats of 16 bits: so that half(0.1) equals 0.1, the number is rounded alike.
      evaluate(expression, {converted(x, common), converted(y, common)}, result);
    } else {
      evaluate(expression, {x, y}, result);
    }
    return result;
  }

  Dims result_strides(Inputs inputs, const Dims& shape) const override {
    return elementwise_strides(inputs, shape);
  }

  void backward(BackwardCall& call) const override {
    const Array& gradient = call.gradient();
    for (int input = 0; input < facts_.arity; ++input) {
      if (!call.wants(input)) continue;
      const Derivative& derivative = facts_.derivatives[input];
      const Dims& shape = call.input_shape(input);
      if (derivative.is_identity) {
        call.give(input, summed_to(gradient, shape));
        continue;
      }
      const Array x = derivative.uses_x ? call.kept(0) : Array();
      const Array y = derivative.uses_y ? call.kept(1) : Array();
      const bool is_last_use = input + 1 == facts_.arity || !call.wants(input + 1);
      const Array none;
      give_term(call, input, term_for(input), {x, y, gradient}, is_last_use ? gradient : none);
    }
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    for (int input = 0; input < facts_.arity; ++input) {
      if (!call.wants(input)) continue;
      const auto [uses_x, uses_y, is_identity] = facts_.derivatives[input];
      const Tensor x = uses_x ? call.as_input(0, call.kept(0)) : Tensor();
      const Tensor y = !uses_y             ? Tensor()
                       : facts_.arity == 1 ? call.as_result(call.kept(1))
                                           : call.as_input(1, call.kept(1));
      const Tensor& g = call.gradient();
      call.give(input, summed_to(is_identity ? g : derivative(term_for(input), x, y, g),
                                 call.input_shape(input)));
    }
  }

 protected:
  Expression term_for(int input) const {
    return {expression_.formula, expression_.p, expression_.q, input == 0 ? Term::Dx : Term::Dy};
  }

 private:
  /// Bytes compute as bytes only among themselves, so that no other operand wraps around.
  DType arithmetic_for(DType common, const Array& x, const Array& y) const {
    if (is_floating(common)) return computed_as(common);
    if (common == DType::Bool && facts_.kind == FormulaKind::Bits) return common;
    const auto holds_bytes = [](const Array& array) {
      return !array.defined() || array.dtype() == DType::UInt8 || array.dtype() == DType::Bool;
    };
    return holds_bytes(x) && holds_bytes(y) ? DType::UInt8 : DType::Int64;
  }

  void check_fits(const Array& target, const Dims& shape, DType dtype) const {
    if (shape != target.shape()) {
      fail(ErrorKind::Shape, name(), "_: the result has shape ", shape,
           ", which cannot be written in place to shape ", target.shape());
    }
    if (!can_cast(dtype, target.dtype())) {
      fail(ErrorKind::DType, name(), "_: the result is ", dtype,
           ", which cannot be written in place to ", target.dtype());
    }
  }

  void keep_variables(ForwardCall& call, const Array& x, const Array& y) const {
    bool needs_x = false;
    bool needs_y = false;
    for (int input = 0; input < facts_.arity; ++input) {
      needs_x |= call.wants(input) && facts_.derivatives[input].uses_x;
      needs_y |= call.wants(input) && facts_.derivatives[input].uses_y;
    }
    if (!needs_x && !needs_y) return;
    call.keep({needs_x ? x : Array()});
    if (needs_y && facts_.arity == 1) call.keep_result();
    if (needs_y && facts_.arity > 1) call.keep({y});
  }

  const FormulaFacts& facts_;
  Expression expression_;
};

/// The squares of a variance. Inputs: x, and its mean without history. The deviations sum to zero,
/// so no gradient flows through the mean. But the gradient itself depends on it.
class SquaredDeviations final : public Map {
 public:
  explicit SquaredDeviations(const Dims& dims) : Map({Formula::squared_error}), dims_(dims) {}

  void backward_on_tensors(TensorBackwardCall& call) const override {
    const Tensor x = call.as_input(0, call.kept(0));
    call.give(0, derivative(term_for(0), x, mean(x, dims_, true), call.gradient()));
  }

 private:
  Dims dims_;
};

/// Inputs: the two choices, then the condition.
class Where final : public Op {
 public:
  /// The results of masked_fill() and where() differ only in their strides.
  explicit Where(bool is_fill) : is_fill_(is_fill) {}

  std::string_view name() const override { return "where"; }

  Array forward(ForwardCall& call) const override {
    for (const Array& input : call.inputs()) check_arithmetic(name(), input);
    const Array& x = call.input(0);
    const Array& y = call.input(1);
    const Array& condition = call.input(2);
    if (condition.dtype() != DType::Bool) {
      fail(ErrorKind::DType, "where: the condition must be bool, but is ", condition.dtype());
    }
    const Dims shape =
        broadcast_shapes(name(), condition.shape(), broadcast_shapes(name(), x.shape(), y.shape()));
    const DType dtype = promote(x, y);
    Array result = Array::empty(shape, condition.expanded(shape).order(), dtype, x.device());
    evaluate({.formula = Formula::choose, .arithmetic = is_floating(dtype) ? dtype : DType::Int64},
             {x, y, condition}, result);
    call.keep({condition});
    return result;
  }

  Dims result_strides(Inputs inputs, const Dims& shape) const override {
    if (is_fill_) return row_major_strides(shape);
    return elementwise_strides(std::array{inputs[2], inputs[0], inputs[1]}, shape);
  }

  void backward(BackwardCall& call) const override {
    const Array& gradient = call.gradient();
    const Array zero = constant(0.0, gradient.device());
    for (const Index input : {0, 1}) {
      if (!call.wants(input)) continue;
      const Array share = empty_like(gradient, gradient.dtype());
      evaluate({Formula::choose},
               {input == 0 ? gradient : zero, input == 0 ? zero : gradient, call.kept(0)}, share);
      call.give(input, summed_to(share, call.input_shape(input)));
    }
  }

  void backward_on_tensors(TensorBackwardCall& call) const override {
    const Tensor condition(call.kept(0));
    const Tensor& gradient = call.gradient();
    if (call.wants(0))
      call.give(0, summed_to(where(condition, gradient, 0.0), call.input_shape(0)));
    if (call.wants(1))
      call.give(1, summed_to(where(condition, 0.0, gradient), call.input_shape(1)));
  }

 private:
  bool is_fill_;
};

/// The common exponents have formulas of their own, which are faster and exact.
Tensor pow(const Tensor& x, const Operand& y, bool in_place) {
  if (y.number() && is_floating(x.dtype())) {
    const double exponent = y.number()->real();
    if (exponent == 2) return map({Formula::square}, {x}, in_place);
    if (exponent == 3) return map({Formula::cube}, {x}, in_place);
    if (exponent == 0.5) return map({Formula::sqrt}, {x}, in_place);
    if (exponent == -0.5) return map({Formula::rsqrt}, {x}, in_place);
    if (exponent == -1) return map({Formula::reciprocal}, {x}, in_place);
  }
  if (y.number() && !is_floating(x.dtype()) && !y.number()->is_real() &&
      y.number()->integer() < 0) {
    fail(ErrorKind::Value, "pow: integers cannot be raised to a negative integer power, but got ",
         y.number()->integer(), "; convert them with .float()");
  }
  return map({Formula::pow}, {x, y.beside(x)}, in_place);
}

Tensor clamp(const Tensor& x, std::optional<Scalar> low, std::optional<Scalar> high,
             bool in_place) {
  if (!low && !high) fail(ErrorKind::Value, "clamp: at least one of min and max must be given");
  if (is_floating(x.dtype()) || (low && low->is_real()) || (high && high->is_real())) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    return map({Formula::clamp, low.value_or(-kInfinity).real(), high.value_or(kInfinity).real()},
               {x}, in_place);
  }
  const Tensor raised = low ? map({Formula::maximum}, {x, Operand(*low).beside(x)}, in_place) : x;
  return high ? map({Formula::minimum}, {raised, Operand(*high).beside(x)}, in_place) : raised;
}

}  // namespace

Tensor map(const Elementwise& function, std::initializer_list<Tensor> inputs, bool in_place) {
  auto op = std::make_shared<Map>(function);
  return in_place ? apply_op_in_place(std::move(op), inputs) : apply_op(std::move(op), inputs);
}

Tensor squared_deviations(const Tensor& x, const Dims& dims) {
  return apply_op<SquaredDeviations>({x, mean(x.detach(), dims, true)}, dims);
}

Tensor Operand::beside(const Operand& other) const {
  if (!number_) return tensor_;
  if (other.number_) return full({}, *number_, number_->dtype());
  return full({}, *number_, dtype_beside(*number_, other.tensor_.dtype()), other.tensor_.device());
}

#define RUSHLIGHT_DEFINE(name, meaning)                              \
  Tensor name(const Tensor& x) { return map({Formula::name}, {x}); } \
  Tensor name##_(const Tensor& x) { return map({Formula::name}, {x}, true); }
RUSHLIGHT_UNARY_FUNCTIONS(RUSHLIGHT_DEFINE)
#undef RUSHLIGHT_DEFINE

#define RUSHLIGHT_DEFINE(name, meaning)                      \
  Tensor name(const Operand& x, const Operand& y) {          \
    return map({Formula::name}, {x.beside(y), y.beside(x)}); \
  }                                                          \
  Tensor name##_(const Tensor& x, const Operand& y) {        \
    return map({Formula::name}, {x, y.beside(x)}, true);     \
  }
RUSHLIGHT_BINARY_FUNCTIONS(RUSHLIGHT_DEFINE)
RUSHLIGHT_DEFINE(add, "x + y")
RUSHLIGHT_DEFINE(sub, "x - y")
#undef RUSHLIGHT_DEFINE

Tensor clamp(const Tensor& x, std::optional<Scalar> low, std::optional<Scalar> high) {
  return clamp(x, low, high, false);
}

Tensor clamp_(const Tensor& x, std::optional<Scalar> low, std::optional<Scalar> high) {
  return clamp(x, low, high, true);
}

Tensor lerp(const Tensor& x, const Tensor& y, double weight) {
  return map({Formula::weighted_sum, 1 - weight, weight}, {x, y});
}

Tensor lerp_(const Tensor& x, const Tensor& y, double weight) {
  return map({Formula::weighted_sum, 1 - weight, weight}, {x, y}, true);
}

Tensor pow(const Operand& x, const Operand& y) {
  const Tensor result = pow(x.beside(y), y, false);
  return x.number() ? contiguous(result) : result;  // as PyTorch's powers of a number are
}

Tensor pow_(const Tensor& x, const Operand& y) { return pow(x, y, true); }

Tensor bitwise_not(const Tensor& x) {
  return bitwise_xor(x, x.dtype() == DType::Bool ? Scalar(true) : Scalar(-1));
}

Tensor where(const Tensor& condition, const Operand& x, const Operand& y) {
  const auto choice = [&](const Operand& own, const Operand& other) {
    return other.number() ? own.beside(condition) : own.beside(other);
  };
  return apply_op<Where>({choice(x, y), choice(y, x), condition}, false);
}

Tensor masked_fill(const Tensor& x, const Tensor& mask, const Operand& value) {
  return apply_op<Where>({to(value.beside(x), x.dtype()), x, mask}, true);
}

std::optional<Activation> activation_from(std::string_view op, const Record& attributes) {
  const auto* const facts = std::ranges::find(kFacts, op, &FormulaFacts::name);
  if (facts == kFacts.end() || facts->arity != 1) return std::nullopt;
  return Activation{true, static_cast<Formula>(facts - kFacts.begin()),
                    static_cast<float>(number_or_zero(attributes, "p")),
                    static_cast<float>(number_or_zero(attributes, "q"))};
}

CatalogEntries elementwise_entries() {
  CatalogEntries entries;
  for (std::size_t number = 0; number < kFacts.size(); ++number) {
    const auto formula = static_cast<Formula>(number);
    if (!is_storable(formula)) continue;
    const bool is_unary = kFacts[number].arity == 1;
    entries.push_back({kFacts[number].name,
                       is_unary ? "x" : "x y",
                       "p? q?",
                       [=](const StoredCall& c) {
                         const Elementwise function{formula, number_or_zero(c, "p"),
                                                    number_or_zero(c, "q")};
                         return is_unary ? map(function, {c[0]}) : map(function, {c[0], c[1]});
                       },
                       "As in `formulas.h`",
                       {.is_formula = true}});
  }
  entries.push_back(
      {"where", "x y condition", "", [](const StoredCall& c) { return where(c[2], c[0], c[1]); }});
  return entries;
}

}  // namespace rushlight
