// Strided loops are cut into two-dimensional tiles that fit the first-level cache.
#pragma once

#include "backend/cpu/kernels/common.h"
#include "backend/geometry.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

inline constexpr Index kTileElements = 2048;

/// Converts, broadcasts or transposes, as the dtypes and strides say.
void copy_tile(const Tile& to, const Tile& from, Index rows, Index columns);

inline Tile float_tile(const float* data, Index row_stride, Index column_stride) {
  return {const_cast<float*>(data), DType::Float32, row_stride, column_stride};
}

/// The numbered tiles of a loop.
class Tiling {
 public:
  /// That of the result's memory, on which a scatter relies, or whichever is faster.
  enum class Order : std::uint8_t { Memory, Any };

  explicit Tiling(const Loop& loop, Order order = Order::Memory, Index elements = kTileElements);

  Index count() const { return count_; }
  Index elements_per_tile() const { return tile_rows_ * tile_columns_; }

  /// Calls body(tiles, rows, columns) for each tile in the range, with a Tile per operand.
  template <class Body>
  void for_each(Range range, const Body& body) const {
    const int row_axis = loop_.rank - 2;
    const int column_axis = loop_.rank - 1;
    Index position[kMaxRank] = {};
    Index rest = range.first;
    for (int axis = column_axis; rest > 0; --axis) {
      const Index steps = ceil_div(loop_.shape[axis], step(axis));
      position[axis] = rest % steps * step(axis);
      rest /= steps;
    }
    for (Index tile = range.first; tile < range.last; ++tile) {
      Tile tiles[Loop::kOperands];
      for (int i = 0; i < Loop::kOperands; ++i) tiles[i] = operand_at(i, position);
      body(tiles, min(tile_rows_, loop_.shape[row_axis] - position[row_axis]),
           min(tile_columns_, loop_.shape[column_axis] - position[column_axis]));
      for (int axis = column_axis; axis >= 0; --axis) {
        position[axis] += step(axis);
        if (position[axis] < loop_.shape[axis]) break;
        position[axis] = 0;
      }
    }
  }

 private:
  Index step(int axis) const {
    if (axis == loop_.rank - 1) return tile_columns_;
    return axis == loop_.rank - 2 ? tile_rows_ : 1;
  }

  Tile operand_at(int index, const Index* position) const {
    const Strided& operand = loop_.operands[index];
    if (operand.buffer.handle == nullptr) return {};
    Index offset = operand.buffer.offset;
    for (int axis = 0; axis < loop_.rank; ++axis) offset += position[axis] * operand.strides[axis];
    return {static_cast<char*>(operand.buffer.handle) + offset * element_sizes_[index],
            operand.dtype, operand.strides[loop_.rank - 2], operand.strides[loop_.rank - 1]};
  }

  Loop loop_;
  Index element_sizes_[Loop::kOperands];
  Index tile_rows_, tile_columns_, count_;
};

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
