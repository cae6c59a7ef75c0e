// out[batch, rows, columns] = left[batch, rows, depth] right[batch, depth, columns] + bias[columns]
//
// How rows and columns are shared out has no effect on any sum, so it may follow the thread count.
#include "backend/cpu/kernels/step_product.h"
#include "backend/cpu/kernels/sums.h"
#include "backend/cpu/kernels/tiles.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

const float* matrix_of(const Matrices& matrices, Index item) {
  return data(matrices.buffer) + item * matrices.batch_stride;
}

constexpr Index kStepsPerRun = 8;
/// A deeper product is summed in runs, so that its error stops growing.
constexpr Index kLongestPlainSum = kStepsPerRun * kDepthBlock;

// By inner products: for a thin result whose operands both run along the depth, as in a linear
// layer on a small batch. Nothing is packed, but each sum must be added up across its lanes.

constexpr int kInnerRows = kRegisters == 32 ? 6 : 3;
constexpr int kInnerColumns = 4;

double inner_product_cycles(const MatmulArgs& args) {
  return static_cast<double>(args.rows * round_up(args.columns, kInnerColumns)) *
         (0.55 * static_cast<double>(ceil_div(args.depth, kLanes)) + 3);
}

constexpr Index kInnerTotals = round_up(Index{kInnerRows} * kInnerColumns, kLanes);

/// Writes [rows, kInnerColumns] sums over a part of the depth, in whole vectors.
template <int Rows>
[[gnu::always_inline]] inline void inner_sums(const MatmulArgs& args, Index item, Range rows,
                                              Index column, Range depth, float* totals,
                                              Write write) {
  const Index columns = min(kInnerColumns, args.columns - column);
  const Index left_stride = args.left.row_stride;
  const float* left = matrix_of(args.left, item) + rows.first * left_stride;
  const float* right[kInnerColumns];
  for (Index n = 0; n < kInnerColumns; ++n) {
    right[n] =
        matrix_of(args.right, item) + (column + min(n, columns - 1)) * args.right.column_stride;
  }

  Vec sums[Rows * kInnerColumns] = {};
  for_each_vector(depth.size(), [&](Index i, auto lanes) __attribute__((always_inline)) {
    const Index k = depth.first + i;
    Vec values[Rows];
#pragma GCC unroll 8
    for (int m = 0; m < Rows; ++m) values[m] = lanes.load(left + m * left_stride + k);
#pragma GCC unroll 4
    for (int n = 0; n < kInnerColumns; ++n) {
      const Vec factor = lanes.load(right[n] + k);
#pragma GCC unroll 8
      for (int m = 0; m < Rows; ++m) {
        Vec& sum = sums[m * kInnerColumns + n];
        sum = multiply_add(values[m], factor, sum);
      }
    }
  });

  constexpr int kSums = Rows * kInnerColumns;
  [&]<int... Part>(std::integer_sequence<int, Part...>) {
    (put(Whole{}, totals + Part * kLanes,
         sums_of<min(kSums - Part * kLanes, kLanes)>(sums + Part * kLanes), write),
     ...);
  }(std::make_integer_sequence<int, ceil_div(kSums, kLanes)>());
}

template <int Rows>
[[gnu::flatten, gnu::noinline]] void long_inner_sums(const MatmulArgs& args, Index item, Range rows,
                                                     Index column, float* totals) {
  sum_in_runs({0, args.depth}, kThinRun * kLanes, totals, kInnerTotals,
              [&](Range run, float* sums) {
                inner_sums<Rows>(args, item, rows, column, run, sums, Write::Add);
              });
}

template <int Rows>
[[gnu::flatten, gnu::noinline]] void inner_tile(const MatmulArgs& args, Index item, Range rows,
                                                Index column) {
  if constexpr (Rows > 1) {
    if (rows.size() < Rows) return inner_tile<Rows - 1>(args, item, rows, column);
  }
  float totals[kInnerTotals];
  if (args.depth <= (args.columns == 1 ? 2 * kThinRun * kLanes : kLongestPlainSum)) {
    inner_sums<Rows>(args, item, rows, column, {0, args.depth}, totals, Write::Overwrite);
  } else {
    long_inner_sums<Rows>(args, item, rows, column, totals);
  }

  const Partial lanes(min(kInnerColumns, args.columns - column));
  const Index stride = args.columns;
  const Index corner = (item * args.rows + rows.first) * stride + column;
  const Vec bias = args.bias.handle != nullptr ? lanes.load(data(args.bias) + column) : Vec(0);
  const float* addend = advanced(addend_of(args.fusion, args.write, data(args.out)), corner);
  float* out = data(args.out) + corner;
  for (Index m = 0; m < Rows; ++m) {
    const Vec total = lanes.load(totals + m * kInnerColumns) + bias;
    lanes.store(out + m * stride,
                addend != nullptr ? lanes.load(addend + m * stride) + total : total);
  }
}

void by_inner_products(const MatmulArgs& args) {
  constexpr Index kBlockRows = Index{8} * kInnerRows;
  const Index blocks = ceil_div(args.rows, kBlockRows);
  const Index strips = ceil_div(args.columns, kInnerColumns);
  const double cycles = inner_product_cycles(args) / static_cast<double>(blocks * strips);
  parallel_ranges(args.batch * blocks * strips, cycles, [&](Range range) {
    for (Index task = range.first; task < range.last; ++task) {
      const Index first = task / strips % blocks * kBlockRows;
      const Index last = min(args.rows, first + kBlockRows);
      for (Index row = first; row < last; row += kInnerRows) {
        inner_tile<kInnerRows>(args, task / strips / blocks, {row, min(last, row + kInnerRows)},
                               task % strips * kInnerColumns);
      }
    }
  });
  if (!args.fusion.activation.applies) return;
  parallel_ranges(args.batch * args.rows, cycles_for(args.columns, 20), [&](Range rows) {
    activate(args.fusion.activation, data(args.out) + rows.first * args.columns, rows.size(),
             args.columns, args.columns);
  });
}

// By outer products: the general case.

constexpr Index kCachedFloats = 8192;  // what the first-level cache holds
constexpr Index kLeastBusyRows = 4;    // fewer rows than this wait for the right operand

bool should_pack_right(const MatmulArgs& args, Index rows, Index columns) {
  const Matrices& right = args.right;
  if (args.fusion.packed) return false;
  if (right.column_stride != 1 || columns % kLanes != 0) return true;
  // Rows that lie far apart crowd a few cache sets, which matters if they are read many times.
  return rows > 48 && right.row_stride > 2 * kPanelColumns && args.depth > 64;
}

/// Copies the right operand's `depth` and `columns` to rows of `width`, padded with zeros.
void pack_panel(const MatmulArgs& args, Index item, Range depth, Range columns, Index width,
                float* panel) {
  const Matrices& right = args.right;
  if (columns.size() < width) fill(panel, depth.size() * width, 0);
  const float* corner =
      matrix_of(right, item) + depth.first * right.row_stride + columns.first * right.column_stride;
  copy_tile(float_tile(panel, width, 1), float_tile(corner, right.row_stride, right.column_stride),
            depth.size(), columns.size());
}

void multiply_block(const MatmulArgs& args, Index item, Range rows, Range columns) {
  const Index width = min(round_up(columns.size(), kLanes), kPanelColumns);
  const bool is_long = args.depth > kLongestPlainSum;
  const bool is_thin = min(args.rows, args.columns) <= kLeastBusyRows;
  const Index wanted_step = is_long && is_thin ? kThinRun : kDepthBlock;
  const Index longest_step =
      args.fusion.packed ? wanted_step : clamp(workspace_floats() / kPanelColumns, 1, wanted_step);
  const Index steps = ceil_div(args.depth, longest_step);
  Scratch scratch;
  float* panel = should_pack_right(args, rows.size(), columns.size())
                     ? scratch.take<float>(ceil_div(args.depth, steps) * width)
                     : nullptr;
  const Index right_step = panel != nullptr || args.fusion.packed ? width : args.right.row_stride;
  const float* right =
      matrix_of(args.right, item) + columns.first * (args.fusion.packed ? args.depth : 1);
  float bias[kBusySums * kLanes] = {};
  if (args.bias.handle != nullptr) copy_run(bias, data(args.bias) + columns.first, columns.size());
  const Index corner = (item * args.rows + rows.first) * args.columns + columns.first;
  float* out = data(args.out) + corner;
  const float* addend = advanced(addend_of(args.fusion, args.write, data(args.out)), corner);

  const auto add_step = [&](Index step, float* sums, Index stride, const float* shift,
                            const float* earlier, Activation activation) {
    const Range depth = part_of(args.depth, step, steps);
    if (panel != nullptr) pack_panel(args, item, depth, columns, width, panel);
    const Segment segment{depth.first * args.left.column_stride, 0};
    const Product product{
        .rows = rows.size(),
        .columns = columns.size(),
        .segments = &segment,
        .segment_count = 1,
        .depth = depth.size(),
        .left = matrix_of(args.left, item) + rows.first * args.left.row_stride,
        .left_rows = {nullptr, args.left.row_stride},
        .left_step = args.left.column_stride,
        .right = panel != nullptr ? panel : right + depth.first * right_step,
        .right_step = right_step,
        .out = sums,
        .out_rows = {nullptr, stride},
        .bias = shift,
        .addend = earlier,
        .activation = activation,
    };
    multiply_group(product, kPanelColumns * args.depth);
  };
  if (is_long) {  // all steps between the first and the last are summed apart
    const Index size = rows.size() * width;
    auto* middle = scratch.take<float>(size);
    sum_in_runs({1, steps - 1}, kStepsPerRun, middle, size, [&](Range run, float* sums) {
      for (Index step = run.first; step < run.last; ++step)
        add_step(step, sums, width, nullptr, sums, {});
    });
    add_step(0, out, args.columns, bias, addend, {});
    for (Index row = 0; row < rows.size(); ++row)
      copy_run(out + row * args.columns, middle + row * width, columns.size(), Write::Add);
  }
  for (Index step = is_long ? steps - 1 : 0; step < steps; ++step) {
    add_step(step, out, args.columns, step == 0 ? bias : nullptr, step == 0 ? addend : out,
             step + 1 == steps ? args.fusion.activation : Activation{});
  }
}

/// A row-major copy of the left operand.
Matrices packed_left(const MatmulArgs& args, Scratch& scratch) {
  const Index stride = round_up(args.depth, kLanes) | 16;  // an odd number of cache lines
  const Matrices packed{
      {scratch.take<float>(args.batch * args.rows * stride), 0}, args.rows * stride, stride, 1};
  const auto strided = [](const Matrices& m) {
    return Strided{m.buffer, DType::Float32, {m.batch_stride, m.row_stride, m.column_stride}};
  };
  CopyArgs transfer{};
  transfer.loop = {3, {args.batch, args.rows, args.depth}, {strided(packed), strided(args.left)}};
  copy(transfer);
  return packed;
}

/// For one or two rows of a frozen layer.
void by_panel_groups(const MatmulArgs& args) {
  const Panels panels(args.columns);
  const PanelGroups groups(panels, {0, panels.count}, args.rows);
  const double cycles = product_cycles(2, args.depth, groups[0].size()) + 100;
  parallel_ranges(groups.size(), cycles, [&](Range range) {
    for (Index turn = range.first; turn < range.last; ++turn)
      multiply_block(args, 0, {0, args.rows}, groups[turn]);
  });
}

void by_outer_products(MatmulArgs args) {
  const Panels panels(args.columns);
  Scratch scratch;
  if (panels.count > 2 && args.left.column_stride > 1 &&
      args.depth * args.left.column_stride > 4 * kCachedFloats &&
      args.batch * args.rows * (args.depth + 32) <= workspace_floats()) {
    args.left = packed_left(args, scratch);
  }

  // Each block of rows packs the right operand anew, so blocks are tall when there is packing.
  Index tallest = should_pack_right(args, args.rows, panels.width) ? 384 : 48;
  // A frozen weight may come from main memory, so up to here one thread alone reads each panel.
  if (args.fusion.packed && args.rows <= 192) tallest = 192;
  if (args.depth > kLongestPlainSum)
    tallest = clamp(workspace_floats() / (2 * panels.width), 1, tallest);
  const Index for_threads = ceil_div(available_threads(), args.batch * panels.count);
  const Index blocks = max(ceil_div(args.rows, tallest), min(for_threads, ceil_div(args.rows, 12)));
  const double cycles =
      product_cycles(max(ceil_div(args.rows, blocks), kLeastBusyRows), args.depth, panels.width) +
      100;
  parallel_ranges(args.batch * blocks * panels.count, cycles, [&](Range range) {
    for (Index task = range.first; task < range.last; ++task) {
      const Index panel = task % panels.count;
      const Index block = task / panels.count;
      multiply_block(args, block / blocks, part_of(args.rows, block % blocks, blocks),
                     panels.range_of(panel));
    }
  });
}

/// A packed matrix is its columns one after the other if this says so, and otherwise its panels.
bool packs_columns(const MatmulArgs& args) {
  return args.columns < kLanes && args.depth >= 4 * args.columns;
}

}  // namespace

Index pack_matrix(const MatmulArgs& args, Buffer to) {
  float* packed = data(to);
  if (packs_columns(args)) {
    for (Index column = 0; packed != nullptr && column < args.columns; ++column)
      pack_panel(args, 0, {0, args.depth}, {column, column + 1}, 1, packed + column * args.depth);
    return args.columns * args.depth;
  }
  const Panels panels(args.columns);
  for (Index panel = 0; packed != nullptr && panel < panels.count; ++panel) {
    const Range columns = panels.range_of(panel);
    pack_panel(args, 0, {0, args.depth}, columns, round_up(columns.size(), kLanes),
               packed + columns.first * args.depth);
  }
  return round_up(args.columns, kLanes) * args.depth;
}

void matmul(const MatmulArgs& args) {
  if (args.dtype != DType::Float32) return plain::matmul(args);
  if (args.fusion.packed) {
    MatmulArgs by_columns = args;
    by_columns.right = {args.right.buffer, 0, 1, args.depth};
    if (packs_columns(args)) return by_inner_products(by_columns);
    const bool is_step = args.rows <= 2 && args.depth <= kLongestPlainSum;
    return is_step ? by_panel_groups(args) : by_outer_products(args);
  }
  const bool along_depth = args.left.column_stride == 1 && args.right.row_stride == 1;
  const double packing = cycles_for(args.depth * round_up(args.columns, kLanes), 5);
  if (along_depth &&
      inner_product_cycles(args) < product_cycles(args.rows, args.depth, args.columns) + packing) {
    by_inner_products(args);
  } else {
    by_outer_products(args);
  }
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
