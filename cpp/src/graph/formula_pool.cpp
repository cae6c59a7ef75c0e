#include "graph/formula_pool.h"

#include <cmath>

#include "graph/simplify.h"
#include "rushlight/error.h"

namespace rushlight {
namespace {

using Kind = SizeFormula::Kind;
using Values = FormulaPool::Values;

/// The first place whose value differs from the first one, or the end.
std::size_t first_change(const Values& values) {
  return std::ranges::find_if(values, [&](double value) { return value != values[0]; }) -
         values.begin();
}

/// slope * x + offset, if that turns the values of x into those wanted.
std::optional<SizeFormula> line_of(const SizeFormula& x, const Values& given, const Values& wanted,
                                   bool is_real) {
  const std::size_t other = first_change(given);
  if (other == given.size()) return std::nullopt;
  const double slope = (wanted[other] - wanted[0]) / (given[other] - given[0]);
  const double offset = wanted[0] - slope * given[0];
  if (!(std::abs(slope) + std::abs(offset) < 0x1p53) || (!is_real && slope != std::floor(slope)))
    return std::nullopt;
  for (std::size_t run = 0; run < given.size(); ++run) {
    const double value = slope * given[run] + offset;
    if (is_real ? !is_same_real(value, wanted[run]) : value != wanted[run]) return std::nullopt;
  }
  return is_real ? slope * x + offset
                 : simplified(static_cast<Index>(slope) * x + static_cast<Index>(offset));
}

}  // namespace

bool is_same_real(double a, double b) {
  return a == b || (std::isnan(a) && std::isnan(b)) ||
         (std::isfinite(b) && std::abs(a - b) <= 1e-11 * std::abs(b));
}

FormulaPool::FormulaPool(std::vector<Sizes> runs) : runs_(std::move(runs)) {
  for (int dim = 0; dim < runs_[0].size(); ++dim) add(SizeFormula::variable(dim));
}

Values FormulaPool::values_of(const SizeFormula& formula) const {
  Values values;
  for (const Sizes& sizes : runs_) values.push_back(formula.at(sizes).real());
  return values;
}

SizeFormula FormulaPool::add(const SizeFormula& formula) {
  SizeFormula simple = simplified(formula);
  if (simple.is_number()) return simple;
  const Values values = values_of(simple);
  if (first_change(values) == values.size()) {
    SizeFormula number =
        simple.is_real() ? SizeFormula(values[0]) : SizeFormula(simple.at(runs_[0]).integer());
    require({Kind::Equal, {simple, number}});
    return number;
  }
  const auto [known, is_new] = (simple.is_real() ? reals_ : integers_).emplace(values, simple);
  if (is_new) formulas_.push_back(simple);
  // Two ways to one real number may differ in their rounding.
  if (!is_new && !simple.is_real()) require({Kind::Equal, {simple, known->second}});
  return known->second;
}

void FormulaPool::require(const SizeFormula& comparison) {
  const SizeFormula simple = simplified(comparison);
  if (!simple.is_number() && std::ranges::count(conditions_, simple) == 0)
    conditions_.push_back(simple);
}

bool FormulaPool::is_at_most(const SizeFormula& a, const SizeFormula& b) {
  const bool holds = at_most(a, b).at(runs_[0]).integer() != 0;
  require(holds ? at_most(a, b) : at_most(b, a));
  return holds;
}

std::optional<SizeFormula> FormulaPool::explain(const Values& values, bool is_real) const {
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    return std::nullopt;
  if (integers_.contains(values)) return integers_.at(values);
  if (is_real && reals_.contains(values)) return reals_.at(values);
  const Formulas areas = products();
  for (const SizeFormula& product : areas) {
    if (values_of(product) == values) return product;
  }
  if (auto line = line_through(formulas_, values, is_real)) return line;
  if (auto line = line_through(areas, values, is_real)) return line;
  return line_through(combinations(is_real), values, is_real);
}

std::optional<SizeFormula> FormulaPool::line_through(const Formulas& candidates,
                                                     const Values& values, bool is_real) const {
  for (const SizeFormula& candidate : candidates) {
    if (candidate.is_real() && !is_real) continue;
    try {
      if (auto line = line_of(candidate, values_of(candidate), values, is_real)) return line;
    } catch (const Error&) {
      continue;  // it has no value in one of the runs
    }
  }
  return std::nullopt;
}

Formulas FormulaPool::products() const {
  std::set<SizeFormula> all;
  for (const Formulas& shape : shapes_) {
    std::set<SizeFormula> own{1};
    for (const SizeFormula& size : shape) {
      for (const SizeFormula& product : std::set(own)) own.insert(simplified(product * size));
    }
    all.merge(own);
  }
  return {all.begin(), all.end()};
}

/// What a pass is likely to do with a size that it has as a plain number.
Formulas FormulaPool::combinations(bool is_real) const {
  Formulas all;
  for (const SizeFormula& a : formulas_) {
    if (a.is_real()) continue;
    for (const SizeFormula& b : formulas_) all.insert(all.end(), {a * b, a + b, a - b});
    for (const int divisor : {2, 3, 4, 8, 16, 32})
      all.insert(all.end(), {floor_divided(a, divisor), floor_divided(a + (divisor - 1), divisor)});
    if (!is_real) continue;
    for (const double exponent : {-1.0, -0.5, 0.5})
      all.emplace_back(Kind::Power, Formulas{a, exponent});
  }
  return all;
}

std::vector<Sizes> FormulaPool::telling_runs() const {
  // The formulas' values in the runs taken so far, and the constants that they could be.
  std::vector<Values> rows;
  for (const auto& [values, formula] : integers_)
    rows.insert(rows.end(), {values, Values(values.size(), values[0])});
  std::vector<Values> seen(rows.size());
  std::vector<Sizes> taken;
  std::size_t distinct = 0;
  for (std::size_t run = 0; run < runs_.size(); ++run) {
    std::vector<Values> longer = seen;
    for (std::size_t i = 0; i < rows.size(); ++i) longer[i].push_back(rows[i][run]);
    const std::size_t count = std::set(longer.begin(), longer.end()).size();
    if (run > 0 && count == distinct) continue;
    taken.push_back(runs_[run]);
    seen = std::move(longer);
    distinct = count;
  }
  return taken;
}

}  // namespace rushlight
