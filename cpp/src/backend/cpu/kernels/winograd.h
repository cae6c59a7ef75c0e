// 3x3 convolutions of stride 1 with a quarter of the multiplications. The target image is cut into
// tiles of 4x4, each of which reads 6x6 of the source. Transformed, a block of tiles is 36 planes
// of [tile, channel], and the convolution is one Product for each plane.
#pragma once

#include "backend/cpu/kernels/product.h"
#include "backend/cpu/kernels/winograd_transforms.h"

namespace rushlight::cpu::RUSHLIGHT_ISA::winograd {

enum class Direction : std::uint8_t { Forward, Transposed, WeightGradient };

/// Whether this method is the faster one. For packed weights, the batch plays no part.
bool suits(const ConvArgs& args, Direction direction);
/// As Kernels::pack_conv.
Index pack(const ConvArgs& args, bool transposed, float* to);
void convolve(const ConvArgs& args, bool transposed);
void weight_gradient(const ConvArgs& args);

/// 36 matrices of [rows, width].
struct Planes {
  Planes(Index rows, Index columns, Scratch& scratch)
      : width(round_up(columns, kLanes)),
        // An odd number of cache lines, so that a tile's points fall into different sets.
        stride(round_up(rows * width, 16) | 16),
        values(scratch.take<float>(kPoints * stride)) {}

  float* at(Index point, Index row = 0) const { return values + point * stride + row * width; }

  Grid grid_at(Index row, Index column) const {
    return {at(0, row) + column, kSide * stride, stride};
  }

  Index width, stride;
  float* values;
};

/// One side of the convolution, as its tiles see it.
struct TiledImages {
  /// Of tile (y, x), which starts at pixel (4 y + top, 4 x + left).
  struct Corner {
    Index offset;  ///< of that pixel, which may lie outside
    Index y, x;
  };

  Index tile_count() const { return batch * tiles_down * tiles_across; }

  /// Calls body(row of the planes, corner) for each of the tiles.
  template <class Body>
  [[gnu::always_inline]] void for_each(Range tiles, const Body& body) const {
    Index across = tiles.first % tiles_across;
    Index down = tiles.first / tiles_across % tiles_down;
    Index image = tiles.first / tiles_across / tiles_down;
    for (Index row = 0; row < tiles.size(); ++row) {
      const Index y = kOutputs * down + top, x = kOutputs * across + left;
      body(row, Corner{((image * height + y) * width + x) * channels, y, x});
      if (++across < tiles_across) continue;
      across = 0;
      if (++down < tiles_down) continue;
      down = 0;
      ++image;
    }
  }

  /// Transforms some channels of some tiles into the planes.
  template <class Transform>
  void spread(Range tiles, Range own_channels, const Planes& planes) const;

  float* pixels;
  Index batch, height, width, channels;
  Index tiles_down, tiles_across, top, left;
  float padding_value;
};

struct Problem {
  Problem(const ConvArgs& args, bool transposed);
  TiledImages source, target;
};

// Estimates, in cycles.
inline constexpr double kTransformCycles = 110;  ///< of one vector of channels of one tile
inline double block_cycles(Index tiles, Index sources, Index targets) {
  const Index vectors = ceil_div(sources, kLanes) + ceil_div(targets, kLanes);
  return kPoints * product_cycles(tiles, sources, targets) +
         kTransformCycles * static_cast<double>(tiles * vectors);
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA::winograd
