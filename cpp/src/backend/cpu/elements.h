// The pieces of an element-wise loop, which the tuned kernels and the plain ones share.
#pragma once

#include "backend/kernels.h"

namespace rushlight::cpu {

/// Any nonzero byte is true, as in arrays that NumPy hands over.
struct Flag {
  std::uint8_t byte;
};

/// One operand's part in a tile.
struct Tile {
  void* data;
  DType dtype;
  Index row_stride, column_stride;
};

/// A tile whose operands all have the arithmetic dtype and a column stride of one.
struct Rows {
  void* data[Loop::kOperands];
  Index strides[Loop::kOperands];
  Index rows, columns;
  double p, q;
  Write write;

  template <class T>
  [[gnu::always_inline]] T* row(int operand, Index index) const {
    return static_cast<T*>(data[operand]) + index * strides[operand];
  }
};

using RowsFunction = void (*)(const Rows&);

/// An expression of backend/formulas.h, as a function of any type of number.
#define RUSHLIGHT_EXPRESSION(expression)                                        \
  []([[maybe_unused]] auto x, [[maybe_unused]] auto y, [[maybe_unused]] auto g, \
     [[maybe_unused]] auto p, [[maybe_unused]] auto q) { return expression; }

}  // namespace rushlight::cpu
