// Element-wise formulas. Each is compiled for plain rows only. An operand that is strided,
// broadcast along a row or of another dtype passes through a small buffer first.
#include "backend/cpu/kernels/functions.h"
#include "backend/cpu/kernels/product.h"
#include "backend/cpu/kernels/tiles.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

template <class Expression>
[[gnu::flatten]] void evaluate_floats(const Rows& arguments) {
  const Rows tile = arguments;  // a copy that the stores cannot alias
  const Vec p = real(tile.p), q = real(tile.q);
  for (Index row = 0; row < tile.rows; ++row) {
    auto* out = tile.row<float>(Loop::kOut, row);
    const auto* x = tile.row<float>(Loop::kX, row);
    const auto* y = tile.row<float>(Loop::kY, row);
    const auto* g = tile.row<float>(Loop::kG, row);
    for_each_vector(tile.columns, [&](Index i, auto lanes) {
      const Vec value = Expression{}(lanes.load(x + i), lanes.load(y + i), lanes.load(g + i), p, q);
      put(lanes, out + i, value, tile.write);
    });
  }
}

/// Elements are stored as T, and mean what they do as a Value.
template <class Expression, class T, class Value = T>
void evaluate_integers(const Rows& arguments) {
  const Rows tile = arguments;
  for (Index row = 0; row < tile.rows; ++row) {
    T* out = tile.row<T>(Loop::kOut, row);
    const T* x = tile.row<T>(Loop::kX, row);
    const T* y = tile.row<T>(Loop::kY, row);
    const T* g = tile.row<T>(Loop::kG, row);
    for (Index i = 0; i < tile.columns; ++i) {
      out[i] = static_cast<Value>(Expression{}(Value(x[i]), Value(y[i]), Value(g[i]), 0, 0));
    }
  }
}

template <FormulaKind Kind, class Value>
RowsFunction value_function(const MapArgs& args, Value /*unused*/) {
  if constexpr (Kind != FormulaKind::Real) {
    if (args.arithmetic == DType::Int64) return evaluate_integers<Value, std::int64_t>;
    if (args.arithmetic == DType::UInt8) return evaluate_integers<Value, std::uint8_t>;
  }
  if constexpr (Kind != FormulaKind::Bits) {
    return evaluate_floats<Value>;
  } else {
    return evaluate_integers<Value, std::uint8_t, bool>;
  }
}

template <FormulaKind Kind, class Dx, class Dy>
RowsFunction derivative_function(Term term, Dx /*unused*/, Dy /*unused*/) {
  if constexpr (Kind == FormulaKind::Bits) {
    return nullptr;
  } else {
    return term == Term::Dx ? evaluate_floats<Dx> : evaluate_floats<Dy>;
  }
}

#define RUSHLIGHT_VALUE(name, arity, kind, value, dx, dy) \
  case Formula::name: return value_function<FormulaKind::kind>(args, RUSHLIGHT_EXPRESSION(value));
#define RUSHLIGHT_DERIVATIVE(name, arity, kind, value, dx, dy)                         \
  case Formula::name:                                                                  \
    return derivative_function<FormulaKind::kind>(args.term, RUSHLIGHT_EXPRESSION(dx), \
                                                  RUSHLIGHT_EXPRESSION(dy));

// NOLINTBEGIN(misc-redundant-expression)
RowsFunction value_function(const MapArgs& args) {
  if (args.arithmetic == DType::Float64) return plain::value_function(args.formula);
  switch (args.formula) { RUSHLIGHT_FORMULAS(RUSHLIGHT_VALUE) }
  __builtin_unreachable();
}

RowsFunction derivative_function(const MapArgs& args) {
  if (args.arithmetic == DType::Float64) return plain::derivative_function(args.formula, args.term);
  switch (args.formula) { RUSHLIGHT_FORMULAS(RUSHLIGHT_DERIVATIVE) }
  __builtin_unreachable();
}
// NOLINTEND(misc-redundant-expression)

template <class T>
void check_divisors(const Rows& tile) {
  for (Index row = 0; row < tile.rows; ++row) {
    const T* y = tile.row<T>(Loop::kY, row);
    Index zeros = 0;
    for (Index i = 0; i < tile.columns; ++i) zeros += y[i] == 0 ? 1 : 0;
    if (zeros > 0) reject_zero_divisor();
  }
}

/// Brings tiles into the form of Rows, and evaluates them.
class Evaluator {
 public:
  Evaluator(const MapArgs& args, RowsFunction function) : args_(args), function_(function) {}

  void operator()(const Tile* tiles, Index rows, Index columns) {
    // Short rows would leave most lanes idle, so such a tile is made into one long row.
    const bool flatten = rows > 1 && columns < kLanes / 2;
    Rows plain{{},      {},      flatten ? 1 : rows, flatten ? rows * columns : columns,
               args_.p, args_.q, args_.write};
    for (int i = 0; i < Loop::kOperands; ++i) {
      Tile tile = tiles[i];
      if (tile.data == nullptr) {
        tile = {plain.data[Loop::kOut], args_.arithmetic, plain.strides[Loop::kOut], 1};  // unread
      } else if (tile.dtype != args_.arithmetic || (tile.column_stride != 1 && columns > 1) ||
                 (flatten && tile.row_stride != columns)) {
        tile = staged(i, tile, rows, columns, flatten);
      }
      plain.data[i] = tile.data;
      plain.strides[i] = tile.row_stride;
    }
    if (divides(args_.formula)) {
      if (args_.arithmetic == DType::Int64) check_divisors<std::int64_t>(plain);
      if (args_.arithmetic == DType::UInt8) check_divisors<std::uint8_t>(plain);
    }
    function_(plain);
    if (plain.data[Loop::kOut] != tiles[Loop::kOut].data) {
      copy_tile(tiles[Loop::kOut], {plain.data[Loop::kOut], args_.arithmetic, columns, 1}, rows,
                columns);
    }
  }

 private:
  struct Stage {
    alignas(64) std::int64_t buffer[kTileElements];
    const void* source = nullptr;
    Index rows = 0, columns = 0;
  };

  Tile staged(int operand, const Tile& tile, Index rows, Index columns, bool flatten) {
    Stage& stage = stages_[operand];
    const bool one_row = tile.row_stride == 0 && !flatten && operand != Loop::kOut;
    const Tile buffer{stage.buffer, args_.arithmetic, one_row ? 0 : columns, 1};
    // A broadcast operand is often the same from tile to tile.
    const bool cached = stage.source == tile.data && stage.rows == rows && stage.columns == columns;
    if (operand == Loop::kOut ? args_.write == Write::Add : !cached) {
      copy_tile(buffer, tile, one_row ? 1 : rows, columns);
      stage.source = tile.data;
      stage.rows = rows;
      stage.columns = columns;
    }
    return buffer;
  }

  const MapArgs& args_;
  RowsFunction function_;
  Stage stages_[Loop::kOperands];
};

void map_with(RowsFunction function, const MapArgs& args) {
  // As many elements as fill a stage. Eight bytes take about as long as one float.
  const Index packing = size_of(args.arithmetic) == 1 ? 8 : 1;
  const double cycles_per_vector = args.arithmetic == DType::Float64 ? 4 * kLanes : 8;
  const Tiling tiling(args.loop, Tiling::Order::Any, packing * kTileElements);
  parallel_ranges(tiling.count(),
                  cycles_for(tiling.elements_per_tile() / packing, cycles_per_vector) + 50,
                  [&](Range range) {
                    Evaluator evaluate(args, function);
                    tiling.for_each(range, [&](const Tile* tiles, Index rows, Index columns) {
                      evaluate(tiles, rows, columns);
                    });
                  });
}

}  // namespace

void activate(const Activation& activation, float* values, Index rows, Index row_stride,
              Index columns) {
  MapArgs args{};
  args.formula = activation.formula;
  args.arithmetic = DType::Float32;
  const bool dense = row_stride == columns;
  value_function(args)({{values, values, values, values},
                        {row_stride, row_stride, row_stride, row_stride},
                        dense ? 1 : rows,
                        dense ? rows * columns : columns,
                        activation.p,
                        activation.q,
                        Write::Overwrite});
}

void map(const MapArgs& args) {
  map_with(args.term == Term::Value ? value_function(args) : derivative_function(args), args);
}

void map_values(const MapArgs& args) { map_with(value_function(args), args); }

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
