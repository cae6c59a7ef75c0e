// The common kernels, called with arrays. Nothing here checks its arguments or records history.
#pragma once

#include "backend/backend.h"
#include "rushlight/array.h"
#include "rushlight/scalar.h"

namespace rushlight {

/// Null for an undefined array.
Buffer buffer_of(const Array& array);
const Kernels& kernels_of(const Array& array);

/// Uninitialised, with the dtype and device of `neighbour`: contiguous, or dense in `order`.
Array floats_beside(const Array& neighbour, const Dims& shape);
Array floats_beside(const Array& neighbour, const Dims& shape, const Dims& order);
/// Uninitialised and dense, with the axes in the same order.
Array empty_like(const Array& array, DType dtype);
Array constant(Scalar value, Device device);

void fill(const Array& to, Scalar value);
/// Broadcasts, converts and moves between devices. The two must not overlap.
void copy(const Array& to, const Array& from, Write write = Write::Overwrite);
Array copy_of(const Array& array);

// These return their argument if it already is as asked, or is undefined.
Array converted(const Array& array, DType dtype);
Array moved(const Array& array, Device device);
Array laid_out(const Array& array, const Dims& order);
Array contiguous(const Array& array);
Array reshaped(const Array& array, const Dims& shape);

struct Expression {
  Formula formula;
  double p = 0, q = 0;
  Term term = Term::Value;
  /// By default float32, unless the result is float64.
  std::optional<DType> arithmetic = std::nullopt;
};

/// The variables of backend/formulas.h. They are broadcast, and unused ones may be undefined.
struct Variables {
  const Array& x;
  const Array& y = {};
  const Array& g = {};
};

Loop loop_over(const Array& to, const Variables& from);

void evaluate(const Expression& expression, const Variables& variables, const Array& to,
              Write write = Write::Overwrite);

/// In the nearest dtype that the `reduce` kernel takes.
Array reducible(const Array& array);
/// Reduces the listed axes, leaving them with size one. Integers and bools sum to Int64.
Array reduced(const Array& array, const Dims& axes, Reduction reduction, double divisor = 1);
/// The axes of `target` that broadcasting `shape` to it adds or stretches.
Dims broadcast_axes(const Dims& shape, const Dims& target);
/// The transpose of broadcasting: sums floats down to `shape`.
Array summed_to(const Array& array, const Dims& shape);

/// to = left right + bias, for two matrices or two stacks of them. `to` is contiguous.
void multiply(const Array& to, const Array& left, const Array& right, const Array& bias = {},
              Write write = Write::Overwrite);

}  // namespace rushlight
