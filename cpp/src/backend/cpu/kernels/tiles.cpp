#include "backend/cpu/kernels/tiles.h"

#include "backend/cpu/kernels/conversions.h"
#include "backend/cpu/kernels/simd.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

/// to[row * to_stride + column] = from[column * from_stride + row], for up to kLanes of each.
template <class RowLanes, class ColumnLanes>
void transpose_block(float* to, Index to_stride, const float* from, Index from_stride, Index rows,
                     Index columns, RowLanes row_lanes, ColumnLanes column_lanes) {
  packet::PacketBlock<Packet, kLanes> block;
#pragma GCC unroll 16
  for (Index i = 0; i < kLanes; ++i) {
    block.packet[i] = row_lanes.load(from + min(i, columns - 1) * from_stride).lanes;
  }
  packet::ptranspose(block);
#pragma GCC unroll 16
  for (Index i = 0; i < kLanes; ++i) {
    if (i < rows) column_lanes.store(to + i * to_stride, block.packet[i]);
  }
}

[[gnu::flatten]] void transpose(float* to, Index to_stride, const float* from, Index from_stride,
                                Index rows, Index columns) {
  for_each_vector(columns, [=](Index column, auto column_lanes) {
    for_each_vector(rows, [=](Index row, auto row_lanes) {
      constexpr bool kAllRows = std::is_same_v<decltype(row_lanes), Whole>;
      constexpr bool kAllColumns = std::is_same_v<decltype(column_lanes), Whole>;
      transpose_block(to + row * to_stride + column, to_stride, from + column * from_stride + row,
                      from_stride, kAllRows ? kLanes : rows - row,
                      kAllColumns ? kLanes : columns - column, row_lanes, column_lanes);
    });
  });
}

/// to[i] = from[-i]
void copy_reversed(float* to, const float* from, Index count) {
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes)
    Whole::store(to + i, packet::preverse(Whole::load(from - i - (kLanes - 1)).lanes));
  for (; i < count; ++i) to[i] = from[-i];
}

/// Returns false if the strides leave no use for vectors.
bool copy_floats(const Tile& to, const Tile& from, Index rows, Index columns) {
  auto* target = static_cast<float*>(to.data);
  const auto* source = static_cast<const float*>(from.data);
  const Index to_stride = to.row_stride;
  const Index from_stride = from.row_stride;
  if (to.column_stride == -1) {  // the same copy, from the other end
    return copy_floats(
        float_tile(target - (columns - 1), to_stride, 1),
        float_tile(source + (columns - 1) * from.column_stride, from_stride, -from.column_stride),
        rows, columns);
  }
  if (to.column_stride != 1) return false;
  if (from.column_stride == 1) {
    for (Index row = 0; row < rows; ++row) {
      copy_run(target + row * to_stride, source + row * from_stride, columns);
    }
  } else if (from.column_stride == -1) {
    for (Index row = 0; row < rows; ++row) {
      copy_reversed(target + row * to_stride, source + row * from_stride, columns);
    }
  } else if (from.column_stride == 0) {
    for (Index row = 0; row < rows; ++row) {
      fill(target + row * to_stride, columns, source[row * from_stride]);
    }
  } else if (from_stride == 1 && min(rows, kLanes) * min(columns, kLanes) > 2 * kLanes) {
    transpose(target, to_stride, source, from.column_stride, rows, columns);
  } else {
    return false;
  }
  return true;
}

Tile turned(const Tile& tile) {
  return {tile.data, tile.dtype, tile.column_stride, tile.row_stride};
}

/// Where the last two axes would make a tiny tile, a longer axis gives the rows instead.
Loop with_long_rows(Loop loop) {
  constexpr Index kTiny = 64;
  const int row_axis = loop.rank - 2;
  for (int axis = row_axis - 1; axis >= 0; --axis) {
    if (loop.shape[row_axis] * loop.shape[row_axis + 1] >= kTiny) break;
    if (loop.shape[axis] <= loop.shape[row_axis]) continue;
    std::swap(loop.shape[axis], loop.shape[row_axis]);
    for (Strided& operand : loop.operands)
      std::swap(operand.strides[axis], operand.strides[row_axis]);
  }
  return loop;
}

}  // namespace

void copy_tile(const Tile& to, const Tile& from, Index rows, Index columns) {
  // Starting a row costs more than two elements do.
  if (columns <= 2 && rows > 4 && from.row_stride != 1 && to.row_stride != 1)
    return copy_tile(turned(to), turned(from), columns, rows);
  const bool floats = to.dtype == DType::Float32 && from.dtype == DType::Float32;
  if (floats && copy_floats(to, from, rows, columns)) return;
  const auto plainly = [&] { plain::convert_narrow(to, from, rows, columns, copy_tile); };
  const auto convert_to = [&]<class To>(To) {
    with_arithmetic_type(
        from.dtype, [&]<class From>(From) { convert_tile<To, From>(to, from, rows, columns); },
        plainly);
  };
  with_arithmetic_type(to.dtype, convert_to, plainly);
}

Tiling::Tiling(const Loop& loop, Order order, Index elements)
    : loop_(order == Order::Any ? with_long_rows(simplify(loop)) : simplify(loop)) {
  constexpr Index kTransposedColumns = 64;
  const Index rows = loop_.shape[loop_.rank - 2];
  const Index columns = loop_.shape[loop_.rank - 1];
  tile_columns_ = min(columns, elements);
  for (int i = 0; i < Loop::kOperands; ++i) {
    const Strided& operand = loop_.operands[i];
    element_sizes_[i] = size_of(operand.dtype);
    if (operand.strides[loop_.rank - 2] == 1 && operand.strides[loop_.rank - 1] > 1) {
      tile_columns_ = min(columns, max(kTransposedColumns, elements / rows / kLanes * kLanes));
    }
  }
  tile_rows_ = min(rows, elements / tile_columns_);
  if (tile_rows_ < rows && tile_rows_ > kLanes) tile_rows_ -= tile_rows_ % kLanes;
  count_ = 1;
  for (int axis = 0; axis < loop_.rank; ++axis) count_ *= ceil_div(loop_.shape[axis], step(axis));
}

void copy(const CopyArgs& args) {
  double real = args.real;
  Index integer = args.integer;
  void* constant = args.constant_dtype == DType::Float64 ? static_cast<void*>(&real) : &integer;
  const Tile everywhere{constant, args.constant_dtype, 0, 0};

  // A copy stages nothing, and a transposition reads faster in long runs.
  const Tiling tiling(args.loop, Tiling::Order::Any, 8 * kTileElements);
  parallel_ranges(tiling.count(), cycles_for(tiling.elements_per_tile(), 4) + 30, [&](Range range) {
    tiling.for_each(range, [&](const Tile* tiles, Index rows, Index columns) {
      const Tile& from = tiles[Loop::kX];
      copy_tile(tiles[Loop::kOut], from.data != nullptr ? from : everywhere, rows, columns);
    });
  });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
