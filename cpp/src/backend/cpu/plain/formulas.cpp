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

template <FormulaKind Kind, class Value, class Dx, class Dy>
RowsFunction function_of(Term term, Value /*unused*/, Dx /*unused*/, Dy /*unused*/) {
  if constexpr (Kind == FormulaKind::Bits) {
    return nullptr;
  } else {
    return term == Term::Dx ? evaluate<Dx> : term == Term::Dy ? evaluate<Dy> : evaluate<Value>;
  }
}

}  // namespace

#define RUSHLIGHT_CASE(name, arity, kind, value, dx, dy)                     \
  case Formula::name:                                                        \
    return function_of<FormulaKind::kind>(term, RUSHLIGHT_EXPRESSION(value), \
                                          RUSHLIGHT_EXPRESSION(dx), RUSHLIGHT_EXPRESSION(dy));

RowsFunction function_for(Formula formula, Term term) {
  switch (formula) { RUSHLIGHT_FORMULAS(RUSHLIGHT_CASE) }  // NOLINT(misc-redundant-expression)
  __builtin_unreachable();
}

}  // namespace rushlight::cpu::plain
