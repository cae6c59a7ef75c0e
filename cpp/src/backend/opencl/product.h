#pragma once

#include "backend/opencl/launchers.h"

namespace rushlight::opencl {

/// One digit of an Axis: its range, and how far it moves the offset, the row and the column.
struct Digit {
  Index size = 1, offset = 0, y = 0, x = 0;
};

Axis axis_of(const Digit& outer, const Digit& middle, const Digit& inner, Place start = {});
inline Axis plain_axis(Index size, Index stride) { return axis_of({}, {}, {size, stride}); }

struct ProductBuffers {
  Buffer left, right, bias, out;
  Write write;
  Fusion fusion;
};

/// Fills in the product's parts and its activation's constants, and runs it.
void multiply(Product product, const ProductBuffers& buffers);

}  // namespace rushlight::opencl
