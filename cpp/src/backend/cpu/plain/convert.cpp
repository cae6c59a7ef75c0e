// A narrow dtype converts to and from one wide dtype, which holds all its values. Any other
// conversion goes by way of that one, since a loop for every pair would be large.
#include <Eigen/Core>

#include "backend/cpu/kernels/common.h"
#include "backend/cpu/kernels/conversions.h"

namespace rushlight::cpu::plain {
namespace {

DType widened(DType narrow) { return is_floating(narrow) ? DType::Float32 : DType::Int32; }

/// Whether the pair is one that this type has a loop for.
template <class Narrow, class Wide>
bool convert_directly(DType narrow, const Tile& to, const Tile& from, Index rows, Index columns) {
  if (to.dtype == narrow && from.dtype == narrow) {
    convert_tile<Narrow, Narrow>(to, from, rows, columns);
  } else if (to.dtype == narrow && from.dtype == widened(narrow)) {
    convert_tile<Narrow, Wide>(to, from, rows, columns);
  } else if (from.dtype == narrow && to.dtype == widened(narrow)) {
    convert_tile<Wide, Narrow>(to, from, rows, columns);
  } else {
    return false;
  }
  return true;
}

Tile from_place(Tile tile, Index row, Index column) {
  const Index offset = row * tile.row_stride + column * tile.column_stride;
  tile.data = static_cast<char*>(tile.data) + offset * size_of(tile.dtype);
  return tile;
}

}  // namespace

void convert_narrow(const Tile& to, const Tile& from, Index rows, Index columns, CopyTile copy) {
  if (convert_directly<std::int8_t, std::int32_t>(DType::Int8, to, from, rows, columns) ||
      convert_directly<std::int16_t, std::int32_t>(DType::Int16, to, from, rows, columns) ||
      convert_directly<Eigen::half, float>(DType::Float16, to, from, rows, columns) ||
      convert_directly<Eigen::bfloat16, float>(DType::BFloat16, to, from, rows, columns))
    return;
  constexpr Index kRun = 512;
  alignas(float) char room[kRun * sizeof(float)];
  const Tile between{room, widened(traits_of(from.dtype).takes_arithmetic ? to.dtype : from.dtype),
                     0, 1};
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < columns; column += kRun) {
      const Index count = min(kRun, columns - column);
      copy(between, from_place(from, row, column), 1, count);
      copy(from_place(to, row, column), between, 1, count);
    }
  }
}

}  // namespace rushlight::cpu::plain
