#include "backend/cpu/kernels/step_product.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

/// The running sums that keep two multiply-add units busy.
constexpr Index kBusySums = 8;

/// What multiply() computes, for several whole panels at once. In one panel, so few rows would wait
/// on their own sums.
template <int Rows>
[[gnu::noinline, gnu::flatten]] void multiply_side_by_side(const Product& product,
                                                           Index panel_stride) {
  constexpr Index kVectors = kBusySums / Rows;
  Vec sums[Rows][kVectors] = {};
  const float* left = product.left + product.segments->left;
  const float* right = product.right + product.segments->right;
  for (Index k = 0; k < product.depth; ++k, right += kPanelColumns) {
#pragma GCC unroll 8
    for (Index v = 0; v < kVectors; ++v) {
      const Vec factor =
          Whole::load(right + v / kPanelVectors * panel_stride + v % kPanelVectors * kLanes);
#pragma GCC unroll 2
      for (Index m = 0; m < Rows; ++m)
        sums[m][v] = multiply_add(left[m * product.left_rows.stride + k], factor, sums[m][v]);
    }
  }
#pragma GCC unroll 8
  for (Index i = 0; i < Rows * kVectors; ++i) {
    put(Whole{}, product.out + i / kVectors * product.out_rows.stride + i % kVectors * kLanes,
        sums[i / kVectors][i % kVectors],
        product.addend != nullptr ? Write::Add : Write::Overwrite);
  }
}

}  // namespace

void multiply_panels(const MatmulArgs& args, const Panels& panels, Range share, bool last_first) {
  const bool is_thin = args.rows <= 2 && panels.width == kPanelColumns;
  const Index together = !is_thin ? 1 : kBusySums / kPanelVectors / args.rows;
  const Index whole_panels = min(share.last, args.columns / kPanelColumns) - share.first;
  const Index groups = together > 1 ? max(whole_panels, 0) / together : 0;
  const Index turns = share.size() - groups * (together - 1);

  Segment segment{};
  Product product{};
  product.rows = args.rows;
  product.segments = &segment;
  product.segment_count = product.left_step = 1;
  product.left = data(args.left.buffer);
  product.left_rows.stride = args.left.row_stride;
  product.right = data(args.right.buffer);
  product.out_rows.stride = args.columns;
  for (Index count = 0; count < turns; ++count) {
    const Index turn = last_first ? turns - 1 - count : count;
    const Range columns = panels.range_of(share.first + turn + min(turn, groups) * (together - 1));
    product.columns = columns.size();
    product.right_step = round_up(columns.size(), kLanes);
    product.out = data(args.out) + columns.first;
    for (Index first = 0; first < args.depth; first += kDepthBlock) {
      segment = {first, columns.first * args.depth + first * product.right_step};
      product.depth = min(kDepthBlock, args.depth - first);
      product.addend = first > 0 || args.write == Write::Add ? product.out : nullptr;
      if (turn >= groups) {
        multiply(product);
      } else {
        (args.rows == 1 ? multiply_side_by_side<1>
                        : multiply_side_by_side<2>)(product, kPanelColumns * args.depth);
      }
    }
  }
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
