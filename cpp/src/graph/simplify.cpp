#include "graph/simplify.h"

#include <algorithm>
#include <map>
#include <optional>

namespace rushlight {
namespace {

using Kind = SizeFormula::Kind;
/// In order. Each is a variable, or something that does not multiply out, such as a floor division.
using Factors = std::vector<SizeFormula>;

/// With the checks of a formula.
Index computed(Kind kind, Index a, Index b) { return SizeFormula(kind, {a, b}).at({}).integer(); }

struct Polynomial {
  static Polynomial term(Index coefficient, Factors factors = {}) {
    Polynomial result;
    result.add(std::move(factors), coefficient);
    return result;
  }

  void add(Factors factors, Index coefficient) {
    std::sort(factors.begin(), factors.end());
    Index& sum = terms[factors];
    sum = computed(Kind::Add, sum, coefficient);
    if (sum == 0) terms.erase(factors);
  }

  Polynomial operator+(const Polynomial& other) const {
    Polynomial sum = *this;
    for (const auto& [factors, coefficient] : other.terms) sum.add(factors, coefficient);
    return sum;
  }
  Polynomial operator-(const Polynomial& other) const { return *this + other * term(-1); }
  Polynomial operator*(const Polynomial& other) const {
    Polynomial product;
    for (const auto& [own, a] : terms) {
      for (const auto& [others, b] : other.terms) {
        Factors both = own;
        both.insert(both.end(), others.begin(), others.end());
        product.add(std::move(both), computed(Kind::Multiply, a, b));
      }
    }
    return product;
  }

  Index constant() const { return terms.contains({}) ? terms.at({}) : 0; }
  bool is_constant() const { return terms.size() == terms.count({}); }

  /// The terms with a positive coefficient.
  Polynomial positive_part() const {
    Polynomial part = *this;
    std::erase_if(part.terms, [](const auto& entry) { return entry.second < 0; });
    return part;
  }

  /// The constant comes last.
  SizeFormula formula() const {
    std::optional<SizeFormula> sum;
    const auto append = [&](const Factors& factors, Index coefficient) {
      const bool subtracts = sum && coefficient < 0;
      const Index scale = subtracts ? computed(Kind::Subtract, 0, coefficient) : coefficient;
      SizeFormula product = scale;
      for (const SizeFormula& factor : factors) product = product == 1 ? factor : product * factor;
      sum = !sum ? product : subtracts ? *sum - product : *sum + product;
    };
    for (const auto& [factors, coefficient] : terms) {
      if (!factors.empty()) append(factors, coefficient);
    }
    if (constant() != 0) append({}, constant());
    return sum.value_or(0);
  }

  std::map<Factors, Index> terms;
};

Polynomial expanded(const SizeFormula& formula);

Polynomial opaque(Kind kind, const Polynomial& a, const Polynomial& b) {
  return Polynomial::term(1, {SizeFormula(kind, {a.formula(), b.formula()})});
}

/// If the divisor is one term, which divides each of the dividend's.
std::optional<Polynomial> exact_quotient(const Polynomial& dividend, const Polynomial& divisor) {
  if (dividend.terms == divisor.terms) return Polynomial::term(1);
  if (divisor.terms.size() != 1) return std::nullopt;
  const auto& [common, scale] = *divisor.terms.begin();
  Polynomial quotient;
  for (const auto& [factors, coefficient] : dividend.terms) {
    Factors rest;
    std::set_difference(factors.begin(), factors.end(), common.begin(), common.end(),
                        std::back_inserter(rest));
    if (rest.size() + common.size() != factors.size() ||
        computed(Kind::Remainder, coefficient, scale) != 0)
      return std::nullopt;
    quotient.add(std::move(rest), computed(Kind::FloorDivide, coefficient, scale));
  }
  return quotient;
}

/// Takes whole multiples out of a floor division or a remainder.
Polynomial divided(Kind kind, const Polynomial& dividend, const Polynomial& divisor) {
  const bool is_quotient = kind == Kind::FloorDivide;
  if (const auto quotient = exact_quotient(dividend, divisor))
    return is_quotient ? *quotient : Polynomial();
  const Index by = divisor.constant();
  if (!divisor.is_constant() || by < 1) return opaque(kind, dividend, divisor);

  Polynomial whole, rest;
  for (const auto& [factors, coefficient] : dividend.terms) {
    const Index multiples =
        factors.empty() || coefficient % by == 0 ? computed(Kind::FloorDivide, coefficient, by) : 0;
    whole.add(factors, multiples);
    rest.add(factors,
             computed(Kind::Subtract, coefficient, computed(Kind::Multiply, multiples, by)));
  }
  if (rest.is_constant()) return is_quotient ? whole : rest;
  if (!is_quotient) return opaque(kind, rest, divisor);

  // (a // m + c) // n is (a + c * m) // (m * n), so a chain of strides stays one division.
  const Polynomial offset = Polynomial::term(rest.constant());
  const SizeFormula inner = (rest - offset).formula();
  if (inner.kind() != Kind::FloorDivide || inner.operands()[1].kind() != Kind::Integer ||
      inner.operands()[1].integer() < 1)
    return whole + opaque(kind, rest, divisor);
  const Polynomial first = expanded(inner.operands()[1]);
  return whole + divided(kind, expanded(inner.operands()[0]) + offset * first, first * divisor);
}

SizeFormula with_simple_operands(const SizeFormula& formula) {
  std::vector<SizeFormula> operands;
  std::ranges::transform(formula.operands(), std::back_inserter(operands), simplified);
  SizeFormula result(formula.kind(), operands);
  if (!std::ranges::all_of(operands, &SizeFormula::is_number)) return result;
  const Scalar value = result.at({});
  return value.is_real() ? SizeFormula(value.real()) : SizeFormula(value.integer());
}

/// Of a formula that is not real.
Polynomial expanded(const SizeFormula& formula) {
  const auto operand = [&](int place) { return expanded(formula.operands()[place]); };
  switch (formula.kind()) {
    case Kind::Integer: return Polynomial::term(formula.integer());
    case Kind::Variable: return Polynomial::term(1, {formula});
    case Kind::Add: return operand(0) + operand(1);
    case Kind::Subtract: return operand(0) - operand(1);
    case Kind::Multiply: return operand(0) * operand(1);
    case Kind::FloorDivide:
    case Kind::Remainder: return divided(formula.kind(), operand(0), operand(1));
    default:
      const SizeFormula simple = with_simple_operands(formula);
      return simple.is_number() ? expanded(simple) : Polynomial::term(1, {simple});
  }
}

/// Whether it is evident from its form. No size is negative.
bool is_never_negative(const SizeFormula& formula) {
  if (formula.kind() == Kind::Integer) return formula.integer() >= 0;
  return formula.kind() != Kind::Subtract && !formula.is_real() &&
         std::ranges::all_of(formula.operands(), is_never_negative);
}

SizeFormula simplified_comparison(Kind kind, const SizeFormula& left, const SizeFormula& right) {
  Polynomial margin = expanded(right - left);
  if (kind == Kind::Less) {
    kind = Kind::LessEqual;
    margin.add({}, -1);
  }
  if (margin.is_constant()) return computed(kind, 0, margin.constant());
  if (kind == Kind::LessEqual && is_never_negative(margin.formula())) return 1;
  const Polynomial greater = margin.positive_part();
  const SizeFormula a = (greater - margin).formula(), b = greater.formula();
  return kind != Kind::LessEqual && a.is_number() ? SizeFormula(kind, {b, a})
                                                  : SizeFormula(kind, {a, b});
}

}  // namespace

SizeFormula simplified(const SizeFormula& formula) {
  const std::vector<SizeFormula>& operands = formula.operands();
  if (operands.empty()) return formula;
  if (formula.is_real() || std::ranges::any_of(operands, &SizeFormula::is_real))
    return with_simple_operands(formula);
  return formula.is_comparison() ? simplified_comparison(formula.kind(), operands[0], operands[1])
                                 : expanded(formula).formula();
}

}  // namespace rushlight
