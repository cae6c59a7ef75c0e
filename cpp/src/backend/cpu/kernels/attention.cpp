// The forward pass of attention. Each row's softmax is kept up to date as the tiles of keys go by
// (Milakov and Gimelshein, 2018; Dao and others, 2022), so no row of scores is ever whole.
#include "backend/cpu/kernels/attention_block.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

/// What to subtract from the scores. A row that has seen no key yet must not give -inf + inf.
Vec shift_for(Vec top) { return pick(top == -kInfinity, 0, top); }

/// A block's results so far, before they are divided by their totals.
class RunningSoftmax {
 public:
  RunningSoftmax(const AttentionArgs& args, const QueryBlock& block)
      : args_(args), block_(block), sums_(block.zeros(args.value_features)) {
    fill(tops_, kBlockQueries, -kInfinity);
  }

  void add(const Tile& values, Index panel) {
    const Index count = block_.visible(panel);
    if (count == 0) return;
    block_.score(panel);
    const Range lanes = block_.lanes_of(panel);
    for (Index lane = lanes.first; lane < lanes.last; lane += kLanes) weigh(lane, count);
    multiply_tiles(block_tile(sums_ + lanes.first), transposed(values),
                   block_tile(block_.scores + lanes.first), args_.value_features, count,
                   lanes.size(), Write::Add);
  }

  void finish(Index item) {
    const Range queries = block_.queries;
    for (Index lane = 0; lane < queries.size(); lane += kLanes) {
      const Vec total = Whole::load(totals_ + lane);
      const Vec inverse = pick(total == 0, 0, 1 / total);
      scale_sums(lane, inverse);
      Whole::store(totals_ + lane, inverse);
      Whole::store(tops_ + lane, shift_for(Whole::load(tops_ + lane)));
    }
    block_.unpack(block_.head.own(args_.out), sums_, args_.value_features);
    if (args_.statistics.handle == nullptr) return;
    float* statistics = data(args_.statistics) + item * 2 * args_.queries + queries.first;
    copy_run(statistics, tops_, queries.size());
    copy_run(statistics + args_.queries, totals_, queries.size());
  }

 private:
  /// Turns a vector of queries' scores into weights, and brings the earlier sums to their scale.
  [[gnu::flatten]] void weigh(Index lane, Index count) {
    float* scores = block_.scores + lane;
    const Vec old_top = Whole::load(tops_ + lane);
    Vec top = old_top;
    for (Index key = 0; key < count; ++key)
      top = packet::pmax(top.lanes, Whole::load(scores + key * kBlockStride).lanes);
    const Vec shift = shift_for(top);
    Vec total = 0;
    for (Index key = 0; key < count; ++key) {
      const Vec weight = softmax_exp(Whole::load(scores + key * kBlockStride) - shift);
      total += weight;
      Whole::store(scores + key * kBlockStride, weight);
    }
    for (Index key = 0; block_.drops() && key < count; ++key) {
      float* at = scores + key * kBlockStride;
      Whole::store(at, Whole::load(at) * block_.kept(key, lane));
    }
    const Vec fading = softmax_exp(old_top - shift);
    const Vec old_total = Whole::load(totals_ + lane);
    Whole::store(tops_ + lane, top);
    Whole::store(totals_ + lane, multiply_add(old_total, fading, total));
    if (any_of(fading != 1 && old_total != 0)) scale_sums(lane, fading);
  }

  void scale_sums(Index lane, Vec factor) {
    float* at = sums_ + lane;
    for (Index row = args_.value_features; row > 0; --row, at += kBlockStride)
      Whole::store(at, Whole::load(at) * factor);
  }

  const AttentionArgs& args_;
  const QueryBlock& block_;
  float* sums_;  ///< [value_features, queries]
  float tops_[kBlockQueries];
  float totals_[kBlockQueries]{};
};

void attend_by_block(const AttentionArgs& args, Index item, Range queries) {
  Scratch scratch;
  QueryBlock block(args, item, queries, scratch);
  RunningSoftmax softmax(args, block);
  const Tile values = block.head.shared(args.value);
  const Panels tiles(args.keys, kTileKeys);
  for (Index tile = 0; tile < tiles.count; ++tile) {
    const Range keys = tiles.range_of(tile);
    if (!block.meet(keys)) continue;
    for (Index panel = 0; panel < block.panels.count; ++panel)
      softmax.add(corner_of(values, keys.first), panel);
  }
  softmax.finish(item);
}

void multiply_row(float* out, const Tile& row, const Tile& matrix, Index depth, Index columns) {
  matmul({.batch = 1,
          .rows = 1,
          .depth = depth,
          .columns = columns,
          .left = {{row.data, 0}, 0, row.row_stride, row.column_stride},
          .right = {{matrix.data, 0}, 0, matrix.row_stride, matrix.column_stride},
          .bias = {},
          .out = {out, 0},
          .write = Write::Overwrite,
          .fusion = {}});
}

/// For one query, as in a step of decoding, which would leave all other lanes of a block idle. The
/// keys after the last one that it sees are not read, so an unfilled cache costs little.
void attend_by_row(const AttentionArgs& args, Index item) {
  const Head head(args, item);
  Scratch scratch;
  Index count = args.causal ? 1 : args.keys;
  auto* scores = scratch.take<float>(count);
  auto* weights = scratch.take<float>(count);
  if (args.mask.buffer.handle != nullptr) {
    stage_mask(weights, head.own(args.mask), 1, count);
    while (count > 0 && weights[count - 1] == -kInfinity) --count;
  } else {
    fill(weights, count, 0);
  }
  float* out = floats_of(head.own(args.out));
  if (count == 0) return fill(out, args.value_features, 0);

  fill(scores, count, 0);
  if (args.features > 0) {
    multiply_row(scores, head.own(args.query), transposed(head.shared(args.key)), args.features,
                 count);
  }
  for_each_vector(count, [=, scale = args.scale](Index i, auto lanes) {
    lanes.store(scores + i, multiply_add(lanes.load(scores + i), scale, lanes.load(weights + i)));
  });
  softmax({1, count, 1, false, {scores, 0}, {weights, 0}, {}, Write::Overwrite});
  multiply_row(out, float_tile(weights, count, 1), head.shared(args.value), count,
               args.value_features);
}

}  // namespace

void attention(const AttentionArgs& args) {
  const double cycles = attention_cycles(args);
  if (args.queries == 1 && args.statistics.handle == nullptr && args.draws.handle == nullptr)
    return parallel_for(args.items, cycles, [&](Index item) { attend_by_row(args, item); });
  const Panels blocks(args.queries, kBlockQueries);
  const Index count = args.items * blocks.count;
  parallel_ranges(count, cycles / static_cast<double>(count) + 200, [&](Range range) {
    for (Index task = range.first; task < range.last; ++task)
      attend_by_block(args, task / blocks.count, blocks.range_of(task % blocks.count));
  });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
