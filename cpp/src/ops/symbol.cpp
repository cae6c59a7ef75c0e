#include "ops/symbol.h"

#include <limits>

#include "ops/derivatives.h"
#include "rushlight/ops.h"

namespace rushlight {

/// A variable, or a formula of other expressions.
struct Symbol::Factor {
  const Tensor& value(const Array& like) {
    if (operands.empty()) known = to(known, like.dtype());
    if (!known.defined()) known = compute(like);
    return known;
  }

  Tensor compute(const Array& like) const {
    const auto operand = [&](int index) { return operands[index].value(like); };
    if (function.formula == Formula::choose) return where(operand(2), operand(0), operand(1));
    return operands.size() == 1 ? map(function, {operand(0)})
                                : map(function, {operand(0), operand(1)});
  }

  Tensor known;
  Elementwise function;
  std::vector<Symbol> operands;  ///< none for a variable
};

Symbol::Symbol(const Tensor& tensor) : factors_{std::make_shared<Factor>(Factor{tensor, {}, {}})} {}

Symbol::Symbol(const Elementwise& function, std::vector<Symbol> operands)
    : factors_{std::make_shared<Factor>(Factor{{}, function, std::move(operands)})} {}

Symbol operator+(const Symbol& a, const Symbol& b) {
  if (a.is_zero() || b.is_zero()) return a.is_zero() ? b : a;
  if (std::ranges::is_permutation(a.factors_, b.factors_)) return {a.scale_ + b.scale_, a.factors_};
  return {Elementwise{Formula::add}, {a, b}};
}

Symbol operator*(const Symbol& a, const Symbol& b) {
  if (a.is_zero() || b.is_zero()) return 0;
  Symbol product(a.scale_ * b.scale_, a.factors_);
  product.factors_.insert(product.factors_.end(), b.factors_.begin(), b.factors_.end());
  return product;
}

Symbol operator/(const Symbol& a, const Symbol& b) {
  if (a.is_zero() || b.factors_.empty()) return a * (1 / b.scale_);
  return {Elementwise{Formula::div}, {a, b}};
}

namespace {

// The rest of the language of formulas.h.

Symbol real(double constant) { return constant; }
Symbol operator-(const Symbol& a) { return -1 * a; }
Symbol operator-(const Symbol& a, const Symbol& b) { return a + -b; }

#define RUSHLIGHT_UNARY(name, meaning) \
  [[maybe_unused]] Symbol name(const Symbol& x) { return {Elementwise{Formula::name}, {x}}; }
#define RUSHLIGHT_BINARY(name, formula) \
  Symbol name(const Symbol& x, const Symbol& y) { return {Elementwise{Formula::formula}, {x, y}}; }
RUSHLIGHT_UNARY_FUNCTIONS(RUSHLIGHT_UNARY)
RUSHLIGHT_UNARY(normal_cdf, "Phi(x)")
RUSHLIGHT_BINARY(pow, pow)
RUSHLIGHT_BINARY(floor_divide, floor_divide)
RUSHLIGHT_BINARY(operator==, eq)
RUSHLIGHT_BINARY(operator<, lt)
RUSHLIGHT_BINARY(operator<=, le)
RUSHLIGHT_BINARY(operator>, gt)
RUSHLIGHT_BINARY(operator>=, ge)
RUSHLIGHT_BINARY(operator&&, bitwise_and)
#undef RUSHLIGHT_UNARY
#undef RUSHLIGHT_BINARY

Symbol pick(const Symbol& condition, const Symbol& a, const Symbol& b) {
  if (a.is_zero() && b.is_zero()) return 0;
  return {Elementwise{Formula::choose}, {a, b, condition}};
}

Symbol clamped(const Symbol& x, const Symbol& low, const Symbol& high) {
  return {Elementwise{Formula::clamp, low.number(), high.number()}, {x}};
}

Symbol at_least(const Symbol& x, const Symbol& low) {
  return clamped(x, low, std::numeric_limits<double>::infinity());
}

Symbol gate_slope(const Symbol& u, const Symbol& x_times_slope) {
  const Symbol gate = sigmoid(u);
  return gate + gate * (1 - gate) * x_times_slope;
}

Symbol read(const Expression& term, const Symbol& x, const Symbol& y, const Symbol& g) {
  const Symbol p = term.p;
  const Symbol q = term.q;
  if (term.formula == Formula::product) return p * x * y * g;
#define RUSHLIGHT_CASE(name, arity, kind, value, dx, dy) \
  case Formula::name: return term.term == Term::Dx ? Symbol(dx) : Symbol(dy);
  // NOLINTNEXTLINE(bugprone-branch-clone, misc-redundant-expression): some formulas share a text
  switch (term.formula) { RUSHLIGHT_FORMULAS(RUSHLIGHT_CASE) }
#undef RUSHLIGHT_CASE
  return 0;
}

}  // namespace

Symbol Symbol::of(const Expression& term, const Symbol& x, const Symbol& y, const Symbol& g) {
  return read(term, x, y, g);
}

Symbol Symbol::slope(const Symbol& variable, const Symbol& seed) const {
  Symbol total = 0;
  for (Index i = 0; i < std::ssize(factors_); ++i) {
    Symbol others = *this;
    others.factors_.erase(others.factors_.begin() + i);
    total = total + others * slope_of(factors_[i], variable, seed);
  }
  return total;
}

/// The chain rule: each operand's slope takes the place of g in the formula's derivative.
Symbol Symbol::slope_of(const SharedFactor& factor, const Symbol& variable, const Symbol& seed) {
  const auto& [known, function, operands] = *factor;
  if (operands.empty()) return factor == variable.factors_[0] ? seed : 0;
  const Symbol dx = operands[0].slope(variable, seed);
  const Symbol dy = operands.size() > 1 ? operands[1].slope(variable, seed) : 0;
  if (function.formula == Formula::choose) return pick(operands[2], dx, dy);
  const Symbol y = operands.size() > 1 ? operands[1] : Symbol(1, {factor});
  return read({function.formula, function.p, function.q, Term::Dx}, operands[0], y, dx) +
         read({function.formula, function.p, function.q, Term::Dy}, operands[0], y, dy);
}

Tensor Symbol::value(const Array& like) const {
  if (factors_.empty()) return full({}, scale_, like.dtype(), like.device());
  if (factors_.size() == 1 && scale_ == 1) return factors_[0]->value(like);
  const Product product = as_product(like);
  return derivative(product.term(), product.x, product.y, product.g);
}

Product Symbol::as_product(const Array& like) const {
  const auto factor = [&](std::size_t index) {
    return index < factors_.size() ? factors_[index]->value(like) : Symbol(1).value(like);
  };
  const auto rest = factors_.begin() + std::min<Index>(2, std::ssize(factors_));
  return {scale_, factor(0), factor(1), Symbol(1, {rest, factors_.end()}).value(like)};
}

}  // namespace rushlight
