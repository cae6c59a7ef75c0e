#include "rushlight/size_formula.h"

#include <array>
#include <cmath>

#include "rushlight/error.h"

namespace rushlight {
namespace {

using Kind = SizeFormula::Kind;

// The limits that docs/file-format.md states. They bound every recursion in this file.
constexpr Index kDeepestFormula = 64;
constexpr Index kMostTerms = 1024;

struct Operator {
  std::string_view symbol;
  int precedence;
};

constexpr int kTightest = 4;
/// In the order of Kind.
constexpr std::array<Operator, 13> kOperators{{{"+", 1},
                                               {"-", 1},
                                               {"*", 2},
                                               {"//", 2},
                                               {"%", 2},
                                               {"/", 2},
                                               {"**", 3},
                                               {"<", 0},
                                               {"<=", 0},
                                               {"==", 0},
                                               {"!=", 0},
                                               {"floor", kTightest},
                                               {"ceil", kTightest}}};

const Operator& operator_of(Kind kind) { return kOperators.at(static_cast<std::size_t>(kind)); }
int precedence_of(Kind kind) {
  return kind < Kind::Integer ? operator_of(kind).precedence : kTightest;
}

[[noreturn]] void overflow() { fail(ErrorKind::Shape, "a formula of the sizes overflows"); }

void check_divisor(double divisor) {
  if (divisor == 0) fail(ErrorKind::Shape, "a formula of the sizes divides by zero");
}

template <class Number>
Index compared(Kind kind, Number a, Number b) {
  const bool holds = kind == Kind::Less        ? a < b
                     : kind == Kind::LessEqual ? a <= b
                                               : (a == b) == (kind == Kind::Equal);
  return holds ? 1 : 0;
}

Index combined(Kind kind, Index a, Index b) {
  Index result = 0;
  if (kind == Kind::FloorDivide || kind == Kind::Remainder) {
    check_divisor(static_cast<double>(b));
    if (a == INT64_MIN && b == -1) overflow();
    const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
    return kind == Kind::FloorDivide ? a / b - (rounded_up ? 1 : 0) : a % b + (rounded_up ? b : 0);
  }
  if (kind == Kind::Add        ? __builtin_add_overflow(a, b, &result)
      : kind == Kind::Subtract ? __builtin_sub_overflow(a, b, &result)
                               : __builtin_mul_overflow(a, b, &result))
    overflow();
  return result;
}

double combined(Kind kind, double a, double b) {
  switch (kind) {
    case Kind::Add: return a + b;
    case Kind::Subtract: return a - b;
    case Kind::Multiply: return a * b;
    case Kind::Divide: check_divisor(b); return a / b;
    default:
      if (b < 0) check_divisor(a);
      return std::pow(a, b);
  }
}

Index rounded(Kind kind, Scalar number) {
  if (!number.is_real()) return number.integer();
  const double whole = kind == Kind::Floor ? std::floor(number.real()) : std::ceil(number.real());
  if (!(std::abs(whole) < 0x1p63)) overflow();
  return static_cast<Index>(whole);
}

}  // namespace

struct SizeFormula::Term {
  Kind kind;
  Scalar number = {};
  std::vector<SizeFormula> operands = {};
  bool is_real = false;
  Index depth = 1, count = 1;
};

SizeFormula::SizeFormula(Term term) : term_(std::make_shared<const Term>(std::move(term))) {}
SizeFormula::SizeFormula(Index number) : SizeFormula(Term{Kind::Integer, number}) {}
SizeFormula::SizeFormula(double number) : SizeFormula(Term{Kind::Real, number, {}, true}) {
  if (std::isnan(number)) fail(ErrorKind::Format, "a formula cannot hold NaN");
}
SizeFormula SizeFormula::variable(Index number) {
  return SizeFormula(Term{Kind::Variable, number});
}

SizeFormula::SizeFormula(Kind kind, std::vector<SizeFormula> operands) {
  Term term{kind, {}, std::move(operands)};
  bool has_real = false;
  for (const SizeFormula& operand : term.operands) {
    term.depth = std::max(term.depth, operand.term_->depth + 1);
    term.count += operand.term_->count;
    has_real |= operand.is_real();
  }
  if (std::ssize(term.operands) != (kind < Kind::Floor ? 2 : 1) ||
      (has_real && (kind == Kind::FloorDivide || kind == Kind::Remainder)))
    fail(ErrorKind::Format, "a formula has the wrong operands for '", operator_of(kind).symbol,
         "'");
  if (term.depth > kDeepestFormula || term.count > kMostTerms)
    fail(ErrorKind::Format, "a formula exceeds the limit of ", kMostTerms, " terms, nested ",
         kDeepestFormula, " deep");
  term.is_real = kind == Kind::Divide || kind == Kind::Power || (has_real && kind < Kind::Divide);
  term_ = std::make_shared<const Term>(std::move(term));
}

SizeFormula::Kind SizeFormula::kind() const { return term_->kind; }
const std::vector<SizeFormula>& SizeFormula::operands() const { return term_->operands; }
Index SizeFormula::integer() const { return term_->number.integer(); }
bool SizeFormula::is_real() const { return term_->is_real; }

std::vector<Index> SizeFormula::variables() const {
  if (kind() == Kind::Variable) return {integer()};
  std::vector<Index> all;
  for (const SizeFormula& operand : operands())
    std::ranges::copy(operand.variables(), std::back_inserter(all));
  return all;
}

Scalar SizeFormula::at(const Sizes& sizes) const {
  if (is_number()) return term_->number;
  if (kind() == Kind::Variable) {
    if (integer() < 0 || integer() >= sizes.size())
      fail(ErrorKind::Format, "a formula names a dimension that the graph lacks");
    return sizes[integer()];
  }
  const Scalar a = operands()[0].at(sizes);
  if (operands().size() == 1) return rounded(kind(), a);
  const Scalar b = operands()[1].at(sizes);
  if (is_comparison()) {
    return a.is_real() || b.is_real() ? compared(kind(), a.real(), b.real())
                                      : compared(kind(), a.integer(), b.integer());
  }
  return is_real() ? Scalar(combined(kind(), a.real(), b.real()))
                   : Scalar(combined(kind(), a.integer(), b.integer()));
}

SizeFormula SizeFormula::substituted(const std::function<SizeFormula(Index)>& replace) const {
  if (is_number()) return *this;
  if (kind() == Kind::Variable) return replace(integer());
  std::vector<SizeFormula> replaced;
  for (const SizeFormula& operand : operands()) replaced.push_back(operand.substituted(replace));
  return {kind(), std::move(replaced)};
}

std::partial_ordering SizeFormula::operator<=>(const SizeFormula& other) const {
  if (kind() != other.kind()) return other.kind() <=> kind();
  if (kind() == Kind::Real) return term_->number.real() <=> other.term_->number.real();
  if (operands().empty()) return integer() <=> other.integer();
  return operands() <=> other.operands();
}

Value SizeFormula::to_value(Names names) const {
  if (kind() == Kind::Integer) return integer();
  if (kind() == Kind::Real) return term_->number.real();
  if (kind() == Kind::Variable) return names[integer()];
  Value::List items{std::string(operator_of(kind()).symbol)};
  for (const SizeFormula& operand : operands()) items.push_back(operand.to_value(names));
  return items;
}

SizeFormula SizeFormula::from_value(
    const Value& value, const std::function<Index(const std::string& name)>& variable_named) {
  if (value.is<Index>()) return value.as<Index>();
  if (value.is<double>()) return value.as<double>();
  if (value.is<std::string>()) return variable(variable_named(value.as<std::string>()));
  const auto& items = value.as<Value::List>("a formula");
  if (items.empty()) fail(ErrorKind::Format, "a formula is empty");
  const auto& symbol = items[0].as<std::string>("a formula's operator");
  const auto* const known = std::ranges::find(kOperators, symbol, &Operator::symbol);
  if (known == kOperators.end()) fail(ErrorKind::Format, "there is no operator '", symbol, "'");
  std::vector<SizeFormula> operands;
  for (const Value& item : std::span(items).subspan(1))
    operands.push_back(from_value(item, variable_named));
  return {static_cast<Kind>(known - kOperators.begin()), std::move(operands)};
}

std::string SizeFormula::to_text(Names names) const {
  if (kind() == Kind::Integer) return text(integer());
  if (kind() == Kind::Real) return text(term_->number.real());
  if (kind() == Kind::Variable) return names[integer()];
  const auto& [symbol, precedence] = operator_of(kind());
  if (operands().size() == 1) return text(symbol, '(', operands()[0].to_text(names), ')');
  const auto spelled = [&](const SizeFormula& operand, int loosest) {
    const std::string own = operand.to_text(names);
    return precedence_of(operand.kind()) < loosest ? text('(', own, ')') : own;
  };
  return text(spelled(operands()[0], kind() == Kind::Power ? kTightest : precedence), ' ', symbol,
              ' ', spelled(operands()[1], precedence + 1));
}

SizeFormula operator+(const SizeFormula& a, const SizeFormula& b) { return {Kind::Add, {a, b}}; }
SizeFormula operator-(const SizeFormula& a, const SizeFormula& b) {
  return {Kind::Subtract, {a, b}};
}
SizeFormula operator*(const SizeFormula& a, const SizeFormula& b) {
  return {Kind::Multiply, {a, b}};
}
SizeFormula floor_divided(const SizeFormula& a, const SizeFormula& b) {
  return {Kind::FloorDivide, {a, b}};
}
SizeFormula at_most(const SizeFormula& a, const SizeFormula& b) {
  return {Kind::LessEqual, {a, b}};
}

}  // namespace rushlight
