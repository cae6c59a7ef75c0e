// Gathering and scattering. Where a whole row shares one offset, as in an embedding, it moves in
// vectors.
#include "backend/cpu/kernels/tiles.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

template <class T>
T* row_of(const Tile& tile, Index row) {
  return static_cast<T*>(tile.data) + row * tile.row_stride;
}

/// Calls move(value, element) for each pair in a tile.
template <class T, class Move>
void for_each_pair(const Tile* tiles, Index rows, Index columns, Index unit, const Move& move) {
  const Index value_step = tiles[Loop::kOut].column_stride;
  const Index element_step = tiles[Loop::kX].column_stride;
  const Index offset_step = tiles[Loop::kY].column_stride;
  for (Index row = 0; row < rows; ++row) {
    T* __restrict values = row_of<T>(tiles[Loop::kOut], row);
    T* __restrict elements = row_of<T>(tiles[Loop::kX], row);
    const Index* offsets = row_of<Index>(tiles[Loop::kY], row);
    if (offset_step == 0 && value_step == 1 && element_step == 1) {
      T* __restrict run = elements + *offsets * unit;
      for (Index i = 0; i < columns; ++i) move(values[i], run[i]);
    } else {
      for (Index i = 0; i < columns; ++i) {
        move(values[i * value_step], elements[i * element_step + offsets[i * offset_step] * unit]);
      }
    }
  }
}

template <class Move>
void move_tiles(const Tiling& tiling, Range range, const IndexedArgs& args, const Move& move) {
  const Index unit = args.offset_unit;
  tiling.for_each(range, [&](const Tile* tiles, Index rows, Index columns) {
    switch (args.loop.operands[Loop::kX].dtype) {
      case DType::Bool:
      case DType::UInt8: return for_each_pair<std::uint8_t>(tiles, rows, columns, unit, move);
      case DType::Int32: return for_each_pair<std::int32_t>(tiles, rows, columns, unit, move);
      case DType::Int64: return for_each_pair<std::int64_t>(tiles, rows, columns, unit, move);
      case DType::Float32: return for_each_pair<float>(tiles, rows, columns, unit, move);
      case DType::Float64: return for_each_pair<double>(tiles, rows, columns, unit, move);
    }
  });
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
          const Index out_step = tiles[Loop::kOut].column_stride;
          const Index in_step = tiles[Loop::kX].column_stride;
          for (Index row = 0; row < rows; ++row) {
            Index* out = row_of<Index>(tiles[Loop::kOut], row);
            const Index* in = row_of<Index>(tiles[Loop::kX], row);
            Index lowest = INT64_MAX;
            Index highest = INT64_MIN;
            for (Index i = 0; i < columns; ++i) {
              lowest = min(lowest, in[i * in_step]);
              highest = max(highest, in[i * in_step]);
            }
            if (lowest < -wrap || highest >= size)
              reject_index(args.op, highest >= size ? highest : lowest, size);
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
        move_tiles(tiling, range, args, [](auto& value, auto& element) { value = element; });
      });
}

void scatter(const IndexedArgs& args) {
  // Parts along an axis that x walks never meet, and within a part the order stays as it is.
  const Loop loop = simplify(args.loop);
  const Strided& x = loop.operands[Loop::kX];
  int cut = 0;
  while (cut + 1 < loop.rank && x.strides[cut] == 0) ++cut;
  const Index grain = x.strides[cut] == 1 ? 64 : 1;
  const Index grains = ceil_div(loop.shape[cut], grain);
  const Index parts = x.strides[cut] == 0 ? 1 : min(grains, available_threads());
  Index elements = 1;
  for (int axis = 0; axis < loop.rank; ++axis) elements *= loop.shape[axis];

  parallel_for(parts, static_cast<double>(elements), [&](Index index) {
    const Range range = part_of(grains, index, parts);
    Loop part = loop;
    part.shape[cut] = min(range.last * grain, loop.shape[cut]) - range.first * grain;
    for (Strided& operand : part.operands)
      operand.buffer.offset += range.first * grain * operand.strides[cut];
    const Tiling tiling(part);
    if (args.write == Write::Add) {
      move_tiles(tiling, {0, tiling.count()}, args,
                 [](auto& value, auto& element) { element += value; });
    } else {
      move_tiles(tiling, {0, tiling.count()}, args,
                 [](auto& value, auto& element) { element = value; });
    }
  });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
