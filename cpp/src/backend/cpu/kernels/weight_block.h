#pragma once

#include "backend/cpu/kernels/tiles.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

/// Some channels of one group of a convolution's weight, beside a buffer that holds them as
/// [source, tap, target]. The step between the two is a transposition.
struct WeightBlock {
  Index size() const { return sources.size() * taps * pitch; }

  void read(float* buffer) const {
    for_each_tile(buffer, [](const Tile& own, const Tile& buffered, Index rows, Index columns) {
      copy_tile(buffered, own, rows, columns);
    });
  }

  void write(const float* buffer) const {
    const auto turned = [](const Tile& tile) {
      return Tile{tile.data, tile.dtype, tile.column_stride, tile.row_stride};
    };
    for_each_tile(buffer, [&](const Tile& own, const Tile& buffered, Index rows, Index columns) {
      copy_tile(turned(own), turned(buffered), columns, rows);
    });
  }

  /// Calls body(weight's tile, buffer's tile, rows, columns) on tiles that cover the block.
  template <class Body>
  void for_each_tile(const float* buffer, const Body& body) const {
    if (!transposed) {  // the weight is [target, source, tap]
      const float* first = weight + (targets.first * all_sources + sources.first) * taps;
      body(float_tile(first, 1, all_sources * taps), float_tile(buffer, pitch, 1),
           sources.size() * taps, targets.size());
      return;
    }
    for (Index i = 0; i < sources.size(); ++i) {  // the weight is [source, target, tap]
      const float* first = weight + ((sources.first + i) * all_targets + targets.first) * taps;
      body(float_tile(first, 1, taps), float_tile(buffer + i * taps * pitch, pitch, 1), taps,
           targets.size());
    }
  }

  const float* weight;  ///< of the group
  bool transposed;
  Index taps, all_sources, all_targets;
  Range sources, targets;
  Index pitch;  ///< of the buffer's rows
};

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
