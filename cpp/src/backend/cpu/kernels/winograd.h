// 3x3 convolutions of stride 1 with a quarter of the multiplications. The target image is cut into
// tiles of 4x4, each of which reads 6x6 of the source. Transformed, a block of tiles is 36 planes
// of [tile, channel], and the convolution is one Product for each plane.
//
// The transforms mix a tile's pixels, so each output's rounding error follows the largest of them,
// and not those of its own window. Where that would show, the direct method takes over.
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
/// Returns false, having written nothing, if the direct method would be markedly more exact.
bool try_weight_gradient(const ConvArgs& args);

/// The most that a tile's sum of squares may exceed that of what counts for one result, beyond the
/// ratio for even data. It bounds the error at 16 times the usual one.
inline constexpr float kWidestRange = 16 * 16;

/// Whether sums of products with this number stay exact, as they do in a filter that counts or
/// takes a binomial mean: whether it is whole, or a multiple of 1/256.
inline bool is_round(float value) { return __builtin_rintf(256 * value) == 256 * value; }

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

/// Some of a tile's outputs, with a bit for each.
using OutputSet = std::uint16_t;
inline constexpr OutputSet kAllOutputs = 0xFFFF;
constexpr OutputSet output_at(Index y, Index x) { return 1U << (y * kOutputs + x); }

/// One side of the convolution, as its tiles see it.
struct TiledImages {
  /// Of tile (y, x), which starts at pixel (4 y + top, 4 x + left).
  struct Corner {
    Index offset;  ///< of that pixel, which may lie outside
    Index y, x;
  };

  Index tile_count() const { return batch * tiles_down * tiles_across; }

  Corner corner_at(Index image, Index down, Index across) const {
    const Index y = kOutputs * down + top, x = kOutputs * across + left;
    return {((image * height + y) * width + x) * channels, y, x};
  }
  /// The rows and the columns of a tile of that size that lie in the image.
  Range rows_inside(Corner corner, Index size) const { return inside(corner.y, size, height); }
  Range columns_inside(Corner corner, Index size) const { return inside(corner.x, size, width); }
  OutputSet outputs_inside(Corner corner) const {
    constexpr OutputSet kFirstColumn = 0x1111;
    const Index rows = min(height - corner.y, kOutputs), columns = min(width - corner.x, kOutputs);
    return (kFirstColumn * ((1U << columns) - 1)) & ((1U << (kOutputs * rows)) - 1);
  }
  static Range inside(Index start, Index size, Index limit) {
    return {clamp(-start, 0, size), clamp(limit - start, 0, size)};
  }

  /// Calls body(row of the planes, corner) for each of the tiles.
  template <class Body>
  [[gnu::always_inline]] void for_each(Range tiles, const Body& body) const {
    Index across = tiles.first % tiles_across;
    Index down = tiles.first / tiles_across % tiles_down;
    Index image = tiles.first / tiles_across / tiles_down;
    for (Index row = 0; row < tiles.size(); ++row) {
      body(row, corner_at(image, down, across));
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

/// What happens to a tile's sums on their way to the target.
struct Finish {
  const float *bias, *addend;
  Activation activation;
};

/// Whether some target channel's filter is all round numbers, and not all zeros.
bool has_round_filter(const ConvArgs& args, bool transposed);

/// The outputs of a block of tiles that go the direct way.
class DirectOutputs {
 public:
  /// Chooses `all`, or else those whose window is faint beside its tile, or whose tile is not
  /// finite.
  DirectOutputs(const Problem& problem, Range tiles, bool all, Scratch& scratch);

  bool is_empty() const;
  /// By the row of the planes.
  OutputSet of_tile(Index row) const { return chosen_[row]; }

  /// Copies their sources to `buffer`, which has room for 6x6 pixels of each tile.
  void stage(float* buffer);
  /// `taps` is those columns of the weight, as [source, tap, whole vectors].
  void multiply(const float* taps, bool transposed, Range columns, const Finish& finish) const;

 private:
  const Problem& problem_;
  Range tiles_;
  OutputSet* chosen_;
  /// Of each output. Those whose window is all zeros need no product, and are listed from the end.
  Index *source_rows_, *target_rows_;
  Range sums_{}, blanks_;
  const float* staged_ = nullptr;
};

// Estimates, in cycles.
inline constexpr double kTransformCycles = 110;  ///< of one vector of channels of one tile
inline double block_cycles(Index tiles, Index sources, Index targets) {
  const Index vectors = ceil_div(sources, kLanes) + ceil_div(targets, kLanes);
  return kPoints * product_cycles(tiles, sources, targets) +
         kTransformCycles * static_cast<double>(tiles * vectors);
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA::winograd
