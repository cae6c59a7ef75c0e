#include "backend/cpu/kernels/attention_block.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

void* element_at(void* data, DType dtype, Index offset) {
  return static_cast<char*>(data) + offset * (dtype == DType::Bool ? 1 : Index{sizeof(float)});
}

}  // namespace

Tile corner_of(const Tile& tile, Index row, Index column) {
  const Index offset = row * tile.row_stride + column * tile.column_stride;
  return {element_at(tile.data, tile.dtype, offset), tile.dtype, tile.row_stride,
          tile.column_stride};
}

Head::Head(const AttentionArgs& args, Index item) {
  for (int axis = kHeads; axis >= 0; --axis) {
    position_[axis] = item % args.stack[axis];
    item /= args.stack[axis];
  }
  shared_head_ = position_[kHeads] / args.group;
}

Tile Head::matrix(const Strided& operand, Index head) const {
  if (operand.buffer.handle == nullptr) return {};
  Index offset = operand.buffer.offset + head * operand.strides[kHeads];
  for (int axis = 0; axis < kHeads; ++axis) offset += position_[axis] * operand.strides[axis];
  return {element_at(operand.buffer.handle, operand.dtype, offset), operand.dtype,
          operand.strides[AttentionArgs::kRows], operand.strides[AttentionArgs::kColumns]};
}

void multiply_tiles(const Tile& out, const Tile& left, const Tile& right, Index rows, Index depth,
                    Index columns, Write write) {
  constexpr Segment kWhole{0, 0};
  for (Index first = 0; first < columns; first += kPanelColumns) {
    float* sums = floats_of(out) + first;
    multiply({
        .rows = rows,
        .columns = min(kPanelColumns, columns - first),
        .segments = &kWhole,
        .segment_count = 1,
        .depth = depth,
        .left = floats_of(left),
        .left_rows = {nullptr, left.row_stride},
        .left_step = left.column_stride,
        .right = floats_of(right) + first,
        .right_step = right.row_stride,
        .out = sums,
        .out_rows = {nullptr, out.row_stride},
        .bias = nullptr,
        .addend = write == Write::Add ? sums : nullptr,
        .activation = {},
    });
  }
}

void stage_mask(float* to, const Tile& mask, Index rows, Index columns) {
  copy_tile(float_tile(to, columns, 1), mask, rows, columns);
  if (mask.dtype != DType::Bool) return;
  for_each_vector(rows * columns, [=](Index i, auto lanes) {
    lanes.store(to + i, pick(lanes.load(to + i) == 0, -kInfinity, 0));
  });
}

QueryBlock::QueryBlock(const AttentionArgs& args, Index item, Range range, Scratch& scratch)
    : head(args, item),
      queries(range),
      panels(range.size()),
      scores(scratch.take<float>(kTileKeys * kBlockStride)),
      args_(args),
      scratch_(scratch),
      key_(head.shared(args.key)),
      mask_(head.own(args.mask)),
      scaled_queries_(packed(head.own(args.query), args.features)),
      mask_rows_(mask_.data != nullptr ? scratch.take<float>(kBlockQueries * kTileKeys) : nullptr) {
  const Vec scale = args.scale;
  for (Index row = 0; row < args.features; ++row) {
    float* values = scaled_queries_ + row * kBlockStride;
    for (Index lane = 0; lane < range.size(); lane += kLanes)
      Whole::store(values + lane, Whole::load(values + lane) * scale);
  }
  if (args.draws.handle == nullptr) return;
  const Index* draws = data<Index>(args.draws) + item * (args.queries + args.keys);
  for (Index i = 0; i < range.size(); ++i) query_draws_[i] = draws[range.first + i];
  key_draws_ = draws + args.queries;
}

float* QueryBlock::zeros(Index rows) const {
  auto* buffer = scratch_.take<float>(rows * kBlockStride);
  for (Index lane = 0; lane < queries.size(); lane += kLanes) {
    for (Index row = 0; row < rows; ++row) Whole::store(buffer + row * kBlockStride + lane, 0);
  }
  return buffer;
}

float* QueryBlock::packed(const Tile& matrix, Index rows) const {
  float* buffer =
      queries.size() % kLanes == 0 ? scratch_.take<float>(rows * kBlockStride) : zeros(rows);
  copy_tile(block_tile(buffer), transposed(corner_of(matrix, queries.first)), rows, queries.size());
  return buffer;
}

void QueryBlock::unpack(const Tile& matrix, const float* buffer, Index rows) const {
  copy_tile(corner_of(matrix, queries.first), transposed(block_tile(buffer)), queries.size(), rows);
}

bool QueryBlock::meet(Range keys) {
  if (args_.causal && keys.first >= queries.last) return false;
  keys_ = keys;
  if (mask_.data != nullptr) load_mask();
  Index earlier = 0;
  for (Index panel = 0; panel < panels.count; ++panel) {
    const Index next_query = queries.first + panels.range_of(panel).last;
    Index count = args_.causal ? clamp(next_query - keys.first, 0, keys.size()) : keys.size();
    while (mask_.data != nullptr && count > earlier && !is_seen(count - 1, panel)) --count;
    earlier = visible_[panel] = count;
  }
  return earlier > 0;
}

/// Into `scores`, to which the product then adds. The lanes beyond the last query see nothing.
void QueryBlock::load_mask() const {
  const Index count = keys_.size();
  const bool is_one_row = mask_.row_stride == 0;
  stage_mask(mask_rows_, corner_of(mask_, queries.first, keys_.first),
             is_one_row ? 1 : queries.size(), count);
  const Index last_vector = round_up(queries.size(), kLanes) - kLanes;
  for (Index key = 0; key < count; ++key)
    Whole::store(scores + key * kBlockStride + last_vector, -kInfinity);
  copy_tile(block_tile(scores), float_tile(mask_rows_, 1, is_one_row ? 0 : count), count,
            queries.size());
}

bool QueryBlock::is_seen(Index key, Index panel) const {
  const Range lanes = lanes_of(panel);
  for (Index lane = lanes.first; lane < lanes.last; lane += kLanes) {
    if (any_of(Whole::load(scores + key * kBlockStride + lane) != -kInfinity)) return true;
  }
  return false;
}

void QueryBlock::score(Index panel) const {
  const Range lanes = lanes_of(panel);
  multiply_tiles(block_tile(scores + lanes.first), corner_of(key_, keys_.first),
                 block_tile(scaled_queries_ + lanes.first), visible_[panel], args_.features,
                 lanes.size(), mask_.data != nullptr ? Write::Add : Write::Overwrite);
  if (args_.causal) hide_the_future(panel);
}

void QueryBlock::hide_the_future(Index panel) const {
  const Range lanes = lanes_of(panel);
  const Vec numbers = packet::plset<Packet>(0);
  for (Index lane = lanes.first; lane < lanes.last; lane += kLanes) {
    const Index own_key = queries.first + lane - keys_.first;  // of the vector's first query
    for (Index key = max(own_key + 1, 0); key < visible_[panel]; ++key) {
      float* at = scores + key * kBlockStride + lane;
      Whole::store(at,
                   pick(numbers < static_cast<float>(key - own_key), -kInfinity, Whole::load(at)));
    }
  }
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
