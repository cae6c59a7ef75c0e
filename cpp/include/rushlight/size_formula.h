// Numbers that follow a graph's dynamic dimensions, such as batch * ((height + 1) // 2).
#pragma once

#include <compare>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "rushlight/value.h"

namespace rushlight {

/// One size for each dynamic dimension of a graph, in the order in which its inputs first name
/// them.
using Sizes = Dims;

/// An expression over numbered variables, with Python's arithmetic. It never changes.
class SizeFormula {
 public:
  enum class Kind : std::uint8_t {
    Add,
    Subtract,
    Multiply,
    FloorDivide,
    Remainder,
    Divide,
    Power,
    Less,
    LessEqual,
    Equal,
    NotEqual,
    Floor,
    Ceil,
    Integer,
    Real,
    Variable,
  };
  using Names = std::span<const std::string>;

  SizeFormula(Index number);
  SizeFormula(int number) : SizeFormula(Index{number}) {}
  SizeFormula(double number);
  /// Fails if the operands do not suit the kind, or the result is beyond the limits of a file.
  SizeFormula(Kind kind, std::vector<SizeFormula> operands);
  static SizeFormula variable(Index number);

  /// As a file holds it: a number, a name, or a list such as ["*", "batch", 2].
  Value to_value(Names names) const;
  static SizeFormula from_value(
      const Value& value, const std::function<Index(const std::string& name)>& variable_named);
  /// As Python would spell it.
  std::string to_text(Names names) const;

  Kind kind() const;
  const std::vector<SizeFormula>& operands() const;
  /// Of an Integer, or the number of a Variable.
  Index integer() const;
  bool is_number() const { return kind() == Kind::Integer || kind() == Kind::Real; }
  bool is_comparison() const { return kind() >= Kind::Less && kind() <= Kind::NotEqual; }
  bool is_real() const;
  /// Each as often as it occurs.
  std::vector<Index> variables() const;

  /// Fails on an overflow or a division by zero. A comparison gives 0 or 1.
  Scalar at(const Sizes& sizes) const;
  /// With the formula that `replace` gives for each variable.
  SizeFormula substituted(const std::function<SizeFormula(Index)>& replace) const;

  /// These two compare the expressions, not their values.
  std::partial_ordering operator<=>(const SizeFormula& other) const;
  bool operator==(const SizeFormula& other) const { return std::is_eq(*this <=> other); }

 private:
  struct Term;
  explicit SizeFormula(Term term);

  std::shared_ptr<const Term> term_;
};

SizeFormula operator+(const SizeFormula& a, const SizeFormula& b);
SizeFormula operator-(const SizeFormula& a, const SizeFormula& b);
SizeFormula operator*(const SizeFormula& a, const SizeFormula& b);
SizeFormula floor_divided(const SizeFormula& a, const SizeFormula& b);
/// The comparison a <= b.
SizeFormula at_most(const SizeFormula& a, const SizeFormula& b);

}  // namespace rushlight
