// Products of few rows with a packed weight, as in a step of a recurrence or of decoding.
#pragma once

#include "backend/cpu/kernels/product.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

/// The running sums that keep two multiply-add units busy.
inline constexpr Index kBusySums = 8;

/// The columns of a share of the panels, with neighbours in groups if there are one or two rows. In
/// one panel, so few rows would wait on their own sums, and on a single stream from memory.
class PanelGroups {
 public:
  PanelGroups(const Panels& panels, Range share, Index rows);

  Index size() const { return share_.size() - groups_ * (together_ - 1); }
  Range operator[](Index turn) const;

 private:
  Panels panels_;
  Range share_;
  Index together_, groups_;
};

/// As multiply(), with the same bits, for such a group. It has one segment, and `left_step` is 1.
void multiply_group(const Product& product, Index panel_stride);

/// Without the planning that matmul() does, writes those panels of one product, which has a packed
/// weight of at least kLanes columns, a left operand that runs along the depth, and no bias. A
/// row's bits do not depend on the other rows.
void multiply_panels(const MatmulArgs& args, const Panels& panels, Range share, bool last_first);

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
