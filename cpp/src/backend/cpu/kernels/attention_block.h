// What both passes of attention share: a block of queries that meets one tile of keys at a time.
//
// Queries lie along the lanes, so a tile of scores is [keys, queries]. The softmax then needs no
// sums across lanes, and keys and values are a product's left operand, which is read where it lies.
#pragma once

#include "backend/attention.h"
#include "backend/cpu/kernels/product.h"
#include "backend/cpu/kernels/softmax_exp.h"
#include "backend/cpu/kernels/tiles.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

inline constexpr Index kBlockQueries = 64, kTileKeys = 64;
/// Between the rows of a block's buffers: an odd number of cache lines, which spreads them out.
inline constexpr Index kBlockStride = kBlockQueries + 16;

inline float* floats_of(const Tile& tile) { return static_cast<float*>(tile.data); }
inline Tile transposed(const Tile& tile) {
  return {tile.data, tile.dtype, tile.column_stride, tile.row_stride};
}
inline Tile block_tile(const float* data) { return float_tile(data, kBlockStride, 1); }

/// What lies from that row and column on.
Tile corner_of(const Tile& tile, Index row, Index column = 0);

/// One item of the stack.
class Head {
 public:
  Head(const AttentionArgs& args, Index item);

  /// Of an operand that has the query's heads, or the key's.
  Tile own(const Strided& operand) const { return matrix(operand, position_[kHeads]); }
  Tile shared(const Strided& operand) const { return matrix(operand, shared_head_); }

 private:
  static constexpr int kHeads = AttentionArgs::kHeads;
  Tile matrix(const Strided& operand, Index head) const;

  Index position_[AttentionArgs::kStackRank];
  Index shared_head_;
};

/// out[rows, columns] = or += left[rows, depth] right[depth, columns], with `right` padded to whole
/// vectors.
void multiply_tiles(const Tile& out, const Tile& left, const Tile& right, Index rows, Index depth,
                    Index columns, Write write);

/// Writes what the mask adds to the scores, as dense [rows, columns].
void stage_mask(float* to, const Tile& mask, Index rows, Index columns);

inline double attention_cycles(const AttentionArgs& args) {
  constexpr Index kSoftmaxTerms = 30;  // as costly as that many multiply-adds
  return static_cast<double>(args.items) / (args.causal ? 2 : 1) *
         product_cycles(args.keys, args.features + args.value_features + kSoftmaxTerms,
                        args.queries);
}

class QueryBlock {
 public:
  QueryBlock(const AttentionArgs& args, Index item, Range range, Scratch& scratch);

  /// A buffer of [rows, queries] that holds zeros, or the block's part of a [queries, rows] matrix.
  float* zeros(Index rows) const;
  float* packed(const Tile& matrix, Index rows) const;
  /// The reverse of packed().
  void unpack(const Tile& matrix, const float* buffer, Index rows) const;

  /// Turns to a tile of keys. Returns whether any query sees one of them.
  bool meet(Range keys);
  /// How many of the tile's first keys cover all that this panel, or an earlier one, sees.
  Index visible(Index panel) const { return visible_[panel]; }
  /// Writes that many rows of the panel's scores.
  void score(Index panel) const;
  /// The panel's columns, in whole vectors.
  Range lanes_of(Index panel) const {
    return {panel * panels.width, round_up(panels.range_of(panel).last, kLanes)};
  }

  bool drops() const { return key_draws_ != nullptr; }
  /// Dropout's factors for a key of the tile, and the vector of queries from `lane` on.
  Vec kept(Index key, Index lane) const {
    using Signed [[gnu::vector_size(sizeof(Packet))]] = std::int32_t;
    Words draws;
    __builtin_memcpy(&draws, query_draws_ + lane, sizeof(draws));
    draws *= static_cast<std::uint32_t>(key_draws_[keys_.first + key]);
    const Signed noise = reinterpret_cast<Signed>(draws) & std::int32_t{AttentionArgs::kNoiseBits};
    return pick(Mask{noise > static_cast<std::int32_t>(args_.dropped)}, args_.kept_scale, 0);
  }

  const Head head;
  const Range queries;
  const Panels panels;
  float* const scores;  ///< [kTileKeys, queries]

 private:
  void load_mask() const;
  bool is_seen(Index key, Index panel) const;
  void hide_the_future(Index panel) const;

  const AttentionArgs& args_;
  Scratch& scratch_;
  const Tile key_, mask_;
  float* const scaled_queries_;
  float* const mask_rows_;
  Range keys_{};
  Index visible_[kBlockQueries / kLanes]{};
  const Index* key_draws_ = nullptr;
  std::uint32_t query_draws_[kBlockQueries]{};
};

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
