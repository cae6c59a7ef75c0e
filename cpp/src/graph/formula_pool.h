#pragma once

#include <map>
#include <optional>
#include <set>

#include "rushlight/size_formula.h"

namespace rushlight {

using Formulas = std::vector<SizeFormula>;

/// The formulas that a forward pass has at hand, each known by its values in a few runs of the
/// pass.
///
/// No two have the same values, and none has a single value. Where the runs cannot tell formulas
/// apart, the pool makes their equality a condition. So a number that the pass took from one of
/// them has exactly one explanation.
class FormulaPool {
 public:
  /// One for each run.
  using Values = std::vector<double>;

  /// The first run is the one whose path the graph takes.
  explicit FormulaPool(std::vector<Sizes> runs);

  /// Returns the formula that stands for it from here on.
  SizeFormula add(const SizeFormula& formula);
  /// Ops compute with the products of a tensor's sizes.
  void add_shape(const Formulas& shape) { shapes_.insert(shape); }
  /// One of the pool's formulas or, failing that, a little arithmetic on them.
  std::optional<SizeFormula> explain(const Values& values, bool is_real) const;

  void require(const SizeFormula& comparison);
  /// Whether a <= b in the first run. That, or else b <= a, becomes a condition.
  bool is_at_most(const SizeFormula& a, const SizeFormula& b);
  const Formulas& conditions() const { return conditions_; }

  /// The first run, and enough others to tell all integer formulas apart and from constants.
  std::vector<Sizes> telling_runs() const;

 private:
  Values values_of(const SizeFormula& formula) const;
  std::optional<SizeFormula> line_through(const Formulas& candidates, const Values& values,
                                          bool is_real) const;
  Formulas products() const;
  Formulas combinations(bool is_real) const;

  std::vector<Sizes> runs_;
  Formulas formulas_;  ///< the oldest first
  std::map<Values, SizeFormula> integers_, reals_;
  std::set<Formulas> shapes_;
  Formulas conditions_;
};

/// But for rounding.
bool is_same_real(double a, double b);

}  // namespace rushlight
