// The backward pass of attention, which computes each tile's weights again from the statistics:
//
//   dweights = dout value^T          dscores = weights * (dweights - dout . out) * scale
//   dvalue = weights^T dout          dkey = dscores^T query          dquery = dscores key
#include "backend/cpu/kernels/attention_block.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

/// A dense matrix in scratch memory, whose rows are whole vectors.
Tile padded_matrix(Scratch& scratch, Index rows, Index columns) {
  const Index stride = round_up(columns, kLanes);
  return float_tile(scratch.take<float>(rows * stride), stride, 1);
}

/// What one block of queries adds to the three gradients.
class BlockGradient {
 public:
  BlockGradient(const AttentionGradientArgs& gradients, Index item, Range queries, Write write)
      : gradients_(gradients),
        args_(gradients.attention),
        block_(args_, item, queries, scratch_),
        dscores_(scratch_.take<float>(kTileKeys * kBlockStride)),
        dout_(block_.packed(block_.head.own(gradients.dout), args_.value_features)),
        dquery_(write == Write::Add
                    ? block_.packed(block_.head.own(gradients.dquery), args_.features)
                    : block_.zeros(args_.features)),
        query_rows_(padded_rows(args_.query, args_.features)),
        dout_rows_(padded_rows(gradients.dout, args_.value_features)) {
    const float* statistics = data(args_.statistics) + item * 2 * args_.queries + queries.first;
    copy_run(tops_, statistics, queries.size());
    copy_run(inverses_, statistics + args_.queries, queries.size());
    const Tile out = corner_of(block_.head.own(args_.out), queries.first);
    for (Index query = 0; query < queries.size(); ++query) {
      const float* result = floats_of(out) + query * out.row_stride;
      const float* slope = floats_of(dout_rows_) + query * dout_rows_.row_stride;
      Vec sum = 0;
      for_each_vector(args_.value_features, [&](Index i, auto lanes) {
        sum = multiply_add(lanes.load(result + i), Whole::load(slope + i), sum);
      });
      mean_dweights_[query] = sum_of(sum);
    }
  }

  /// `dkey` and `dvalue` are those of these keys.
  void add(Range keys, const Tile& dkey, const Tile& dvalue) {
    if (!block_.meet(keys)) return;
    const auto tile_of = [&](const Strided& operand) {
      return corner_of(block_.head.shared(operand), keys.first);
    };
    const Tile key = tile_of(args_.key), value = tile_of(args_.value);
    for (Index panel = 0; panel < block_.panels.count; ++panel) add_to_dquery(key, value, panel);

    // The keys that a panel is the first to see concern only the queries from there on.
    for (Index panel = 0, first_key = 0; panel < block_.panels.count; ++panel) {
      const Index rows = block_.visible(panel) - first_key;
      if (rows == 0) continue;
      const Index first_query = block_.lanes_of(panel).first;
      const auto add_to = [&](const Tile& to, const float* left, const Tile& right, Index columns) {
        multiply_tiles(corner_of(to, first_key),
                       block_tile(left + first_key * kBlockStride + first_query),
                       corner_of(right, first_query), rows, block_.queries.size() - first_query,
                       columns, Write::Add);
      };
      add_to(dvalue, block_.scores, dout_rows_, args_.value_features);
      add_to(dkey, dscores_, query_rows_, args_.features);
      first_key += rows;
    }
  }

  void finish() const {
    block_.unpack(block_.head.own(gradients_.dquery), dquery_, args_.features);
  }

 private:
  Tile padded_rows(const Strided& operand, Index columns) {
    const Range queries = block_.queries;
    const Tile rows = padded_matrix(scratch_, queries.size(), columns);
    if (columns % kLanes != 0) fill(floats_of(rows), queries.size() * rows.row_stride, 0);
    copy_tile(rows, corner_of(block_.head.own(operand), queries.first), queries.size(), columns);
    return rows;
  }

  /// Leaves the panel's weights in the block's scores, and their scores' gradients in `dscores_`.
  void add_to_dquery(const Tile& key, const Tile& value, Index panel) {
    const Index count = block_.visible(panel);
    if (count == 0) return;
    const Range lanes = block_.lanes_of(panel);
    const Tile dscores = block_tile(dscores_ + lanes.first);
    block_.score(panel);
    multiply_tiles(dscores, value, block_tile(dout_ + lanes.first), count, args_.value_features,
                   lanes.size(), Write::Overwrite);
    for (Index lane = lanes.first; lane < lanes.last; lane += kLanes) differentiate(lane, count);
    multiply_tiles(block_tile(dquery_ + lanes.first), transposed(key), dscores, args_.features,
                   count, lanes.size(), Write::Add);
  }

  [[gnu::flatten]] void differentiate(Index lane, Index count) {
    const Vec top = Whole::load(tops_ + lane), inverse = Whole::load(inverses_ + lane);
    const Vec mean = Whole::load(mean_dweights_ + lane), scale = args_.scale;
    const bool drops = block_.drops();
    float* scores = block_.scores + lane;
    float* dscores = dscores_ + lane;
    for (Index key = 0; key < count; ++key, scores += kBlockStride, dscores += kBlockStride) {
      const Vec weight = softmax_exp(Whole::load(scores) - top) * inverse;
      const Vec kept = drops ? block_.kept(key, lane) : 1;
      Whole::store(scores, weight * kept);
      Whole::store(dscores, weight * scale * multiply_add(Whole::load(dscores), kept, -mean));
    }
  }

  const AttentionGradientArgs& gradients_;
  const AttentionArgs& args_;
  Scratch scratch_;
  QueryBlock block_;
  float* dscores_;         ///< [keys, queries]
  float *dout_, *dquery_;  ///< [features, queries]
  Tile query_rows_, dout_rows_;
  float tops_[kBlockQueries]{}, inverses_[kBlockQueries]{}, mean_dweights_[kBlockQueries]{};
};

/// Every `step`th of the parts, from `first` on.
struct Band {
  Index size() const { return ceil_div(parts.count - first, step); }
  Range operator[](Index number) const { return parts.range_of(first + number * step); }

  Panels parts;
  Index first, step;
};

/// The gradient of a band of keys or values, which is summed in memory of the thread's own. In the
/// result, the rows of two threads' heads may lie side by side, and would pass between the cores.
class BandSums {
 public:
  BandSums(Scratch& scratch, const Band& band, Index columns)
      : band_(band),
        columns_(columns),
        sums_(padded_matrix(scratch, band.size() * band.parts.width, columns)) {
    fill(floats_of(sums_), band.size() * band.parts.width * sums_.row_stride, 0);
  }

  Tile operator[](Index tile) const { return corner_of(sums_, tile * band_.parts.width); }

  void put_into(const Tile& matrix, Write write) const {
    for (Index tile = 0; tile < band_.size(); ++tile) {
      const Range rows = band_[tile];
      const float* from = floats_of((*this)[tile]);
      for (Index row = rows.first; row < rows.last; ++row, from += sums_.row_stride)
        copy_run(floats_of(matrix) + row * matrix.row_stride, from, columns_, write);
    }
  }

 private:
  Band band_;
  Index columns_;
  Tile sums_;
};

/// For the query's heads that share a head of the key, from `first_item` on.
void add_bands(const AttentionGradientArgs& gradients, Index first_item, const Band& blocks,
               const Band& tiles, Write write) {
  const AttentionArgs& args = gradients.attention;
  Scratch scratch;
  const BandSums dkey(scratch, tiles, args.features), dvalue(scratch, tiles, args.value_features);
  for (Index item = first_item; item < first_item + args.group; ++item) {
    for (Index block = 0; block < blocks.size(); ++block) {
      BlockGradient gradient(gradients, item, blocks[block], write);
      for (Index tile = 0; tile < tiles.size(); ++tile)
        gradient.add(tiles[tile], dkey[tile], dvalue[tile]);
      gradient.finish();
    }
  }
  const Head head(args, first_item);
  dkey.put_into(head.shared(gradients.dkey), write);
  dvalue.put_into(head.shared(gradients.dvalue), write);
}

}  // namespace

// A piece of work owns the gradients of one head of the key. Where those are too few for many
// threads, blocks and tiles are dealt out to bands. In each round, every band of queries meets
// another band of keys, so no two pieces write the same rows, and the sums have a fixed order.
void attention_gradient(const AttentionGradientArgs& gradients) {
  constexpr Index kWantedPieces = 32, kLeastTilesInBand = 4;
  const AttentionArgs& args = gradients.attention;
  const Panels blocks(args.queries, kBlockQueries), tiles(args.keys, kTileKeys);
  const Index groups = args.items / args.group;
  const Index bands =
      clamp(kWantedPieces / groups, 1, min(blocks.count, tiles.count) / kLeastTilesInBand);
  const double cycles = 2.5 * attention_cycles(args) / static_cast<double>(groups * bands * bands);

  for (Index round = 0; round < bands; ++round) {
    parallel_ranges(groups * bands, cycles + 400, [&](Range range) {
      for (Index piece = range.first; piece < range.last; ++piece) {
        add_bands(gradients, piece / bands * args.group, {blocks, piece % bands, bands},
                  {tiles, (piece + round) % bands, bands},
                  round == 0 ? Write::Overwrite : Write::Add);
      }
    });
  }
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
