// Products of doubles and of integers, by Eigen, in blocks that depend on the shape alone.
#include <Eigen/Core>

#include "backend/cpu/kernels/common.h"
#include "backend/cpu/kernels/conversions.h"
#include "backend/cpu/plain/plain.h"

namespace rushlight::cpu::plain {
namespace {

constexpr Index kBlockSide = 96, kBlockDepth = 160;

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Range block_of(Index number, Index size, Index count) {
  return {number * size, min(count, (number + 1) * size)};
}

/// A dense copy in `room`, since Eigen's products do not take every stride.
template <class T>
Eigen::Map<const Matrix<T>> gathered(const Matrices& from, DType dtype, Index item, Range rows,
                                     Range columns, T* room) {
  T* corner = data<T>(from.buffer) + item * from.batch_stride + rows.first * from.row_stride +
              columns.first * from.column_stride;
  convert_tile<T, T>({room, dtype, columns.size(), 1},
                     {corner, dtype, from.row_stride, from.column_stride}, rows.size(),
                     columns.size());
  return {room, rows.size(), columns.size()};
}

template <class T>
void multiply_block(const MatmulArgs& args, Index item, Range rows, Range columns) {
  Eigen::Map<Matrix<T>, 0, Eigen::OuterStride<>> out(
      data<T>(args.out) + (item * args.rows + rows.first) * args.columns + columns.first,
      rows.size(), columns.size(), Eigen::OuterStride<>(args.columns));
  if (args.write == Write::Overwrite) out.setZero();
  if (const T* bias = data<T>(args.bias))
    out.rowwise() += Eigen::Matrix<T, 1, Eigen::Dynamic>::Map(bias + columns.first, columns.size());

  Scratch scratch;
  auto* left = scratch.take<T>(rows.size() * min(kBlockDepth, args.depth));
  auto* right = scratch.take<T>(min(kBlockDepth, args.depth) * columns.size());
  for (Index part = 0; part < ceil_div(args.depth, kBlockDepth); ++part) {
    const Range depth = block_of(part, kBlockDepth, args.depth);
    const auto a = gathered(args.left, args.dtype, item, rows, depth, left);
    const auto b = gathered(args.right, args.dtype, item, depth, columns, right);
    if constexpr (std::is_floating_point_v<T>) {
      out.noalias() += a * b;
    } else {
      out += a.lazyProduct(b);  // too rare to repay the code of a blocked product
    }
  }
}

}  // namespace

void matmul(const MatmulArgs& args) {
  const auto multiply = args.dtype == DType::Float64 ? multiply_block<double>
                        : args.dtype == DType::Int64 ? multiply_block<std::int64_t>
                                                     : multiply_block<std::int32_t>;
  const Index down = ceil_div(args.rows, kBlockSide);
  const Index across = ceil_div(args.columns, kBlockSide);
  const Index products = min(args.rows, kBlockSide) * min(args.columns, kBlockSide) * args.depth;
  const double cycles = static_cast<double>(products) / 2 + 100;
  parallel_ranges(args.batch * down * across, cycles, [&](Range range) {
    for (Index task = range.first; task < range.last; ++task) {
      multiply(args, task / across / down, block_of(task / across % down, kBlockSide, args.rows),
               block_of(task % across, kBlockSide, args.columns));
    }
  });
}

}  // namespace rushlight::cpu::plain
