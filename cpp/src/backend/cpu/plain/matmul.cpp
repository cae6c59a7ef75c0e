// Products by Eigen, in blocks that depend on the shape alone.
#include <Eigen/Core>

#include "backend/cpu/kernels/common.h"
#include "backend/cpu/plain/plain.h"

namespace rushlight::cpu::plain {
namespace {

constexpr Index kBlockSide = 96, kBlockDepth = 160;

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Range block_of(Index number, Index size, Index count) {
  return {number * size, min(count, (number + 1) * size)};
}

/// A dense copy in `room`, since Eigen's products do not take every stride.
Eigen::Map<const Matrix> gathered(const Matrices& from, Index item, Range rows, Range columns,
                                  double* room) {
  double* corner = data<double>(from.buffer) + item * from.batch_stride +
                   rows.first * from.row_stride + columns.first * from.column_stride;
  convert({room, DType::Float64, columns.size(), 1},
          {corner, DType::Float64, from.row_stride, from.column_stride}, rows.size(),
          columns.size());
  return {room, rows.size(), columns.size()};
}

void multiply_block(const MatmulArgs& args, Index item, Range rows, Range columns) {
  Eigen::Map<Matrix, 0, Eigen::OuterStride<>> out(
      data<double>(args.out) + (item * args.rows + rows.first) * args.columns + columns.first,
      rows.size(), columns.size(), Eigen::OuterStride<>(args.columns));
  if (args.write == Write::Overwrite) out.setZero();
  if (const double* bias = data<double>(args.bias))
    out.rowwise() += Eigen::RowVectorXd::Map(bias + columns.first, columns.size());

  Scratch scratch;
  auto* left = scratch.take<double>(rows.size() * min(kBlockDepth, args.depth));
  auto* right = scratch.take<double>(min(kBlockDepth, args.depth) * columns.size());
  for (Index part = 0; part < ceil_div(args.depth, kBlockDepth); ++part) {
    const Range depth = block_of(part, kBlockDepth, args.depth);
    out.noalias() += gathered(args.left, item, rows, depth, left) *
                     gathered(args.right, item, depth, columns, right);
  }
}

}  // namespace

void matmul(const MatmulArgs& args) {
  const Index down = ceil_div(args.rows, kBlockSide);
  const Index across = ceil_div(args.columns, kBlockSide);
  const Index products = min(args.rows, kBlockSide) * min(args.columns, kBlockSide) * args.depth;
  const double cycles = static_cast<double>(products) / 2 + 100;
  parallel_ranges(args.batch * down * across, cycles, [&](Range range) {
    for (Index task = range.first; task < range.last; ++task) {
      multiply_block(args, task / across / down,
                     block_of(task / across % down, kBlockSide, args.rows),
                     block_of(task % across, kBlockSide, args.columns));
    }
  });
}

}  // namespace rushlight::cpu::plain
