#pragma once

#include "backend/opencl/launchers.h"

namespace rushlight::opencl {

/// One digit of an Axis: its range, and how far it moves the offset, the row and the column.
struct Digit {
  Index size = 1, offset = 0, y = 0, x = 0;
};

Axis axis_of(const Digit& outer, const Digit& middle, const Digit& inner, Place start = {});
inline Axis plain_axis(Index size, Index stride) {
  return axis_of({}, {}, {.size = size, .offset = stride});
}

struct ProductBuffers {
  Buffer left, right, bias = {}, out;
  Write write;
  Fusion fusion = {};
};

/// Fills in the product's parts and its activation's constants, and runs it.
void multiply(Product product, const ProductBuffers& buffers);

/// For packing: copies the loop's second operand to its first.
inline void copy_loop(const Loop& loop) {
  copy({.loop = loop, .constant_dtype = {}, .real = 0, .integer = 0});
}

}  // namespace rushlight::opencl
