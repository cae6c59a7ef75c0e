#pragma once

#include "backend/cpu/kernels/simd.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

/// The elements first, first + stride, ... below last: some rows of one vector-wide strip.
struct Strip {
  Index column;  ///< where the strip lies in a wide row
  Index first, last, stride;
};

/// Walks down a dense [rows, channels] matrix in strips one vector wide, so that whatever belongs
/// to a channel stays in a register. When channels are few, several rows are taken as one wide row
/// that fills whole vectors; column j of it is channel j % channels.
class Strips {
 public:
  explicit Strips(Index channels)
      : channels_(channels),
        width_(channels < 4 * kLanes ? channels * kLanes / gcd(channels, kLanes) : channels),
        block_(width_ * clamp(4096 / width_, 8, 32)) {}

  Index width() const { return width_; }
  Index rows_per_wide_row() const { return width_ / channels_; }
  Index rows_per_block() const { return block_ / channels_; }

  /// Calls body(strip, lanes), a block of rows at a time: a block stays in the first-level cache,
  /// and is short enough for a running float sum to stay accurate.
  template <class Body>
  [[gnu::always_inline]] void for_each(Index rows, const Body& body) const {
    const Index width = width_;
    const Index total = rows * channels_;
    const Index whole = total - total % width;
    for (Index start = 0; start < whole; start += block_) {
      const Index stop = min(whole, start + block_);
      for_each_vector(width, [&](Index column, auto lanes) {
        body(Strip{column, start + column, stop, width}, lanes);
      });
    }
    for_each_vector(total - whole, [&](Index column, auto lanes) {
      body(Strip{column, whole + column, total, width}, lanes);
    });
  }

  /// Repeats the first `channels` values across a wide row.
  void spread(float* wide_row) const {
    for (Index i = channels_; i < width_; ++i) wide_row[i] = wide_row[i - channels_];
  }

 private:
  Index channels_, width_, block_;
};

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
