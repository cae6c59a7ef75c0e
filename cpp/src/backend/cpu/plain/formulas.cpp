#include "backend/cpu/plain/functions.h"
#include "backend/cpu/plain/plain.h"

namespace rushlight::cpu::plain {
namespace {

template <class Expression>
void evaluate(const Rows& arguments) {
  const Rows tile = arguments;  // a copy that the stores cannot alias
  for (Index row = 0; row < tile.rows; ++row) {
    auto* out = tile.row<double>(Loop::kOut, row);
    const auto* x = tile.row<double>(Loop::kX, row);
    const auto* y = tile.row<double>(Loop::kY, row);
    const auto* g = tile.row<double>(Loop::kG, row);
    for (Index i = 0; i < tile.columns; ++i) {
      const double value = Expression{}(x[i], y[i], g[i], tile.p, tile.q);
      out[i] = tile.write == Write::Add ? out[i] + value : value;
    }
  }
}

template <FormulaKind Kind, class Expression>
RowsFunction function_of(Expression /*unused*/) {
  if constexpr (Kind == FormulaKind::Bits) {
    return nullptr;
  } else {
    return evaluate<Expression>;
  }
}

}  // namespace

#define RUSHLIGHT_FUNCTION(kind, text) function_of<FormulaKind::kind>(RUSHLIGHT_EXPRESSION(text))
#define RUSHLIGHT_VALUE(name, arity, kind, value, dx, dy) \
  case Formula::name: return RUSHLIGHT_FUNCTION(kind, value);
#define RUSHLIGHT_DERIVATIVE(name, arity, kind, value, dx, dy) \
  case Formula::name:                                          \
    return term == Term::Dx ? RUSHLIGHT_FUNCTION(kind, dx) : RUSHLIGHT_FUNCTION(kind, dy);

// NOLINTBEGIN(misc-redundant-expression, bugprone-branch-clone)
RowsFunction value_function(Formula formula) {
  switch (formula) { RUSHLIGHT_FORMULAS(RUSHLIGHT_VALUE) }
  __builtin_unreachable();
}

RowsFunction derivative_function(Formula formula, Term term) {
  switch (formula) { RUSHLIGHT_FORMULAS(RUSHLIGHT_DERIVATIVE) }
  __builtin_unreachable();
}
// NOLINTEND(misc-redundant-expression, bugprone-branch-clone)

}  // namespace rushlight::cpu::plain
