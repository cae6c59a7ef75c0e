// Gathering and scattering. Where a whole row shares one offset, as in an embedding, it moves in
// vectors.
#include "backend/cpu/kernels/tiles.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

template <class T>
T* row_of(const Tile& tile, Index row) {
  return static_cast<T*>(tile.data) + row * tile.row_stride;
}

void check_indices(const char* op, const Tile& indices, Index rows, Index columns, Range valid) {
  const Index step = indices.column_stride;

  Index lowest = INT64_MAX;
  Index highest = INT64_MIN;
  for (Index row = 0; row < rows; ++row) {
    const Index* in = row_of<Index>(indices, row);
    for (Index i = 0; i < columns; ++i) {
      lowest = min(lowest, in[i * step]);
      highest = max(highest, in[i * step]);
    }
  }
  if (lowest < valid.first || highest >= valid.last)
    reject_index(op, highest >= valid.last ? highest : lowest, valid.last);
}

/// One of `count` threads that share out whole rows by their offset.
struct Owner {
  bool owns(Index offset) const {
    constexpr std::uint64_t kScrambler = 0x9E3779B97F4A7C15;
    return static_cast<Index>(((static_cast<std::uint64_t>(offset) * kScrambler) >> 32) * count >>
                              32) == index;
  }

  Index index = 0, count = 1;
};

/// Calls move(value, element) for each pair in a tile.
template <class Value, class Element, class Move>
void for_each_pair(const IndexedArgs& args, const Tile* tiles, Index rows, Index columns,
                   Owner owner, const Move& move) {
  const auto place = [op = args.op, bound = args.bound, unit = args.offset_unit](Index offset) {
    if (bound > 0 && (offset < 0 || offset >= bound)) [[unlikely]]
      reject_index(op, offset, bound);
    return offset * unit;
  };
  const Index value_step = tiles[Loop::kOut].column_stride;
  const Index element_step = tiles[Loop::kX].column_stride;
  const Index offset_step = tiles[Loop::kY].column_stride;
  for (Index row = 0; row < rows; ++row) {
    Value* __restrict values = row_of<Value>(tiles[Loop::kOut], row);
    Element* __restrict elements = row_of<Element>(tiles[Loop::kX], row);
    const Index* offsets = row_of<Index>(tiles[Loop::kY], row);
    if (!owner.owns(*offsets)) continue;
    if (offset_step == 0 && value_step == 1 && element_step == 1) {
      Element* __restrict run = elements + place(*offsets);
      for (Index i = 0; i < columns; ++i) move(values[i], run[i]);
    } else {
      for (Index i = 0; i < columns; ++i) {
        move(values[i * value_step], elements[i * element_step + place(offsets[i * offset_step])]);
      }
    }
  }
}

template <class Move>
void move_tiles(const Tiling& tiling, Range range, const IndexedArgs& args, Owner owner,
                const Move& move) {
  tiling.for_each(range, [&](const Tile* tiles, Index rows, Index columns) {
    if (tiles[Loop::kOut].dtype != tiles[Loop::kX].dtype)
      return for_each_pair<float, double>(args, tiles, rows, columns, owner, move);
    const auto move_as = [&]<class T>(T) {
      for_each_pair<T, T>(args, tiles, rows, columns, owner, move);
    };
    switch (args.loop.operands[Loop::kX].dtype) {
      case DType::Bool:
      case DType::UInt8:
      case DType::Int8: return move_as(std::uint8_t{});
      case DType::Int16:
      case DType::Float16:
      case DType::BFloat16: return move_as(std::uint16_t{});  // which are never added
      case DType::Int32: return move_as(std::int32_t{});
      case DType::Int64: return move_as(std::int64_t{});
      case DType::Float32: return move_as(float{});
      case DType::Float64: return move_as(double{});
    }
  });
}

void scatter_part(const IndexedArgs& args, const Loop& part, Owner owner) {
  const Tiling tiling(part);
  if (args.write == Write::Add) {
    move_tiles(tiling, {0, tiling.count()}, args, owner,
               [](auto& value, auto& element) { element += value; });
  } else {
    move_tiles(tiling, {0, tiling.count()}, args, owner,
               [](auto& value, auto& element) { element = value; });
  }
}

Index count_of(const Loop& loop) {
  Index count = 1;
  for (int axis = 0; axis < loop.rank; ++axis) count *= loop.shape[axis];
  return count;
}

void scatter_in_parts(const IndexedArgs& args) {
  // Parts along an axis that x walks never meet, and within a part the order stays as it is.
  const Loop loop = simplify(args.loop);
  const Strided& x = loop.operands[Loop::kX];
  int cut = 0;
  while (cut + 1 < loop.rank && x.strides[cut] == 0) ++cut;
  const Index elements = count_of(loop);
  // Nor do rows with different offsets, and memory is faster in whole rows.
  if (cut + 1 == loop.rank && loop.operands[Loop::kY].strides[cut] == 0 && loop.shape[cut] >= 16) {
    const Index owners = available_threads();
    return parallel_for(owners, static_cast<double>(elements) / 2,
                        [&](Index index) { scatter_part(args, loop, {index, owners}); });
  }

  const Index grain = x.strides[cut] == 1 ? 64 : 1;
  const Index grains = ceil_div(loop.shape[cut], grain);
  const Index parts = x.strides[cut] == 0 ? 1 : min(grains, available_threads());
  parallel_for(parts, static_cast<double>(elements), [&](Index index) {
    const Range range = part_of(grains, index, parts);
    Loop part = loop;
    part.shape[cut] = min(range.last * grain, loop.shape[cut]) - range.first * grain;
    for (Strided& operand : part.operands)
      operand.buffer.offset += range.first * grain * operand.strides[cut];
    scatter_part(args, part, {});
  });
}

/// Whether so many floats may meet that they are best added up in doubles: on average, or if many
/// indices are alike. Converting x must stay the lesser part of the work.
bool has_long_sums(const IndexedArgs& args) {
  constexpr Index kLongSum = 128, kManyIndices = 32768;
  const Loop& loop = args.loop;
  if (args.write != Write::Add || loop.operands[Loop::kX].dtype != DType::Float32 ||
      args.extent == 0 || 2 * args.extent > workspace_floats())
    return false;
  Index indices = 1;
  for (int axis = 0; axis < loop.rank; ++axis)
    indices *= loop.operands[Loop::kX].strides[axis] == 0 ? loop.shape[axis] : 1;
  return count_of(loop) >= (indices >= kManyIndices ? 2 : kLongSum) * args.extent;
}

}  // namespace

void offsets(const OffsetsArgs& args) {
  const Tiling tiling(args.loop);
  const Index size = args.size;
  const Index wrap = args.wraps ? size : 0;
  const Index stride = args.stride;
  const bool adds = args.write == Write::Add;
  parallel_ranges(
      tiling.count(), static_cast<double>(tiling.elements_per_tile()), [&](Range range) {
        tiling.for_each(range, [&](const Tile* tiles, Index rows, Index columns) {
          check_indices(args.op, tiles[Loop::kX], rows, columns, {-wrap, size});
          const Index out_step = tiles[Loop::kOut].column_stride;
          const Index in_step = tiles[Loop::kX].column_stride;
          for (Index row = 0; row < rows; ++row) {
            Index* out = row_of<Index>(tiles[Loop::kOut], row);
            const Index* in = row_of<Index>(tiles[Loop::kX], row);
            for (Index i = 0; i < columns && out != in; ++i) {
              const Index index = in[i * in_step];
              out[i * out_step] =
                  (adds ? out[i * out_step] : 0) + (index < 0 ? index + size : index) * stride;
            }
          }
        });
      });
}

void gather(const IndexedArgs& args) {
  const Tiling tiling(args.loop);
  parallel_ranges(
      tiling.count(), static_cast<double>(tiling.elements_per_tile()), [&](Range range) {
        move_tiles(tiling, range, args, {}, [](auto& value, auto& element) { value = element; });
      });
}

void scatter(const IndexedArgs& args) {
  if (!has_long_sums(args)) return scatter_in_parts(args);
  Scratch scratch;
  const Strided floats{args.loop.operands[Loop::kX].buffer, DType::Float32, {1}};
  const Strided doubles{{scratch.take<double>(args.extent), 0}, DType::Float64, {1}};
  IndexedArgs widened = args;
  widened.loop.operands[Loop::kX].buffer = doubles.buffer;
  widened.loop.operands[Loop::kX].dtype = doubles.dtype;
  copy({{1, {args.extent}, {doubles, floats}}, {}, 0, 0});
  scatter_in_parts(widened);
  copy({{1, {args.extent}, {floats, doubles}}, {}, 0, 0});
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
