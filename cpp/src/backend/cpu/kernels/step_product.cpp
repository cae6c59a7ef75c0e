#include "backend/cpu/kernels/step_product.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

template <int Rows>
[[gnu::noinline, gnu::flatten]] void multiply_rows(const Product& product, Index panel_stride) {
  constexpr Index kVectors = kBusySums / Rows;
  Vec sums[Rows][kVectors];
#pragma GCC unroll 8
  for (Index i = 0; i < Rows * kVectors; ++i) {
    sums[i / kVectors][i % kVectors] =
        product.bias != nullptr ? Whole::load(product.bias + i % kVectors * kLanes) : Vec(0);
  }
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
    const Index at = i / kVectors * product.out_rows.stride + i % kVectors * kLanes;
    const Vec sum = sums[i / kVectors][i % kVectors];
    Whole::store(product.out + at,
                 product.addend != nullptr ? sum + Whole::load(product.addend + at) : sum);
  }
  if (product.activation.applies)
    activate(product.activation, product.out, Rows, product.out_rows.stride, kVectors * kLanes);
}

}  // namespace

PanelGroups::PanelGroups(const Panels& panels, Range share, Index rows)
    : panels_(panels), share_(share) {
  const bool is_thin = rows <= 2 && panels.width == kPanelColumns;
  together_ = is_thin ? kBusySums / kPanelVectors / rows : 1;
  const Index whole_panels = min(share.last, panels.columns / kPanelColumns) - share.first;
  groups_ = together_ > 1 ? max(whole_panels, 0) / together_ : 0;
}

Range PanelGroups::operator[](Index turn) const {
  const Range first = panels_.range_of(share_.first + turn + min(turn, groups_) * (together_ - 1));
  return turn < groups_ ? Range{first.first, first.first + together_ * kPanelColumns} : first;
}

void multiply_group(const Product& product, Index panel_stride) {
  if (product.columns <= kPanelColumns) return multiply(product);
  (product.rows == 1 ? multiply_rows<1> : multiply_rows<2>)(product, panel_stride);
}

void multiply_panels(const MatmulArgs& args, const Panels& panels, Range share, bool last_first) {
  const PanelGroups groups(panels, share, args.rows);
  const Index turns = groups.size();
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
    const Range columns = groups[last_first ? turns - 1 - count : count];
    product.columns = columns.size();
    product.right_step = min(round_up(columns.size(), kLanes), kPanelColumns);
    product.out = data(args.out) + columns.first;
    for (Index first = 0; first < args.depth; first += kDepthBlock) {
      segment = {first, columns.first * args.depth + first * product.right_step};
      product.depth = min(kDepthBlock, args.depth - first);
      product.addend = first > 0 || args.write == Write::Add ? product.out : nullptr;
      multiply_group(product, kPanelColumns * args.depth);
    }
  }
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
