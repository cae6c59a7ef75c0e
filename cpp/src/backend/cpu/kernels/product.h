// The micro-kernel behind matrix products and all three passes of convolution.
#pragma once

#include "backend/cpu/kernels/simd.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

inline constexpr Index kPanelVectors = kRegisters == 32 ? 4 : 2;
inline constexpr Index kPanelColumns = kPanelVectors * kLanes;

/// The terms that a deep product adds in one running sum. A thin one waits for memory, and so has
/// the time for shorter sums, which round less.
inline constexpr Index kDepthBlock = 512, kThinRun = 64;

/// Where each row starts: at table[row] or, without a table, at row * stride.
struct RowOffsets {
  Index of(Index row) const { return table != nullptr ? table[row] : row * stride; }

  const Index* table;
  Index stride;
};

/// Where one run of the sum starts in either operand.
struct Segment {
  Index left, right;
};

/// out[m, n] = activation(bias[n] + addend[m, n] + sum), where the sum is, over all segments s and
/// k < depth, of
///   left[left_rows[m] + s.left + k * left_step] * right[s.right + k * right_step + n].
/// The left operand may thus be an image that is never unfolded. `right` and `bias` are read in
/// whole vectors, so they must be padded to that; `out` need not be.
struct Product {
  Index rows;
  Index columns;  ///< at most kPanelColumns
  const Segment* segments;
  Index segment_count, depth;
  const float* left;
  RowOffsets left_rows;
  Index left_step;
  const float* right;
  Index right_step;
  float* out;
  RowOffsets out_rows;
  const float* bias;    ///< optional
  const float* addend;  ///< optional: laid out like `out`, which it may be
  Activation activation;
};

void multiply(const Product& product);
/// The addend of a kernel that writes to `out`.
inline const float* addend_of(const Fusion& fusion, Write write, const float* out) {
  return write == Write::Add ? out : data(fusion.addend);
}

/// Null stays null.
inline const float* advanced(const float* optional, Index offset) {
  return optional != nullptr ? optional + offset : nullptr;
}

/// ReLU and leaky ReLU, which are cheap enough to apply while a sum is in its register.
class Rectifier {
 public:
  static bool is(const Activation& activation) {
    return activation.applies &&
           (activation.formula == Formula::relu || activation.formula == Formula::leaky_relu);
  }
  explicit Rectifier(const Activation& activation)
      : leaks_(activation.formula == Formula::leaky_relu), slope_(activation.p) {}
  Vec operator()(Vec x) const { return pick(x < 0, leaks_ ? slope_ * x : Vec(0), x); }

 private:
  bool leaks_;
  float slope_;
};

/// Applies the activation in place. It is defined with the other formulas, in map.cpp.
void activate(const Activation& activation, float* values, Index rows, Index row_stride,
              Index columns);

/// As multiply(), for at most one vector of columns, but column n reads `left` at n further on.
/// Each channel then meets only itself, as in a depthwise convolution.
void multiply_by_lane(const Product& product);

/// Columns cut into equal panels of whole vectors, each narrow enough for one Product.
struct Panels {
  Panels() = default;
  explicit Panels(Index total_columns, Index widest = kPanelColumns)
      : columns(total_columns),
        count(ceil_div(columns, widest)),
        width(round_up(ceil_div(columns, count), kLanes)) {}

  Index columns_in(Index panel) const { return min(width, columns - panel * width); }
  Range range_of(Index panel) const { return {panel * width, panel * width + columns_in(panel)}; }

  Index columns, count, width;
};

/// Estimates the cycles of a product.
inline double product_cycles(Index rows, Index depth, Index columns) {
  return static_cast<double>(rows * ceil_div(columns, kLanes)) * static_cast<double>(depth + 4) / 2;
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
