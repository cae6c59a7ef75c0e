#include "backend/cpu/kernels/product.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

/// The tallest tile whose sums fit the vector registers and whose rows fit the integer ones.
constexpr int tallest_tile(int vectors) {
  const int fitting = (kRegisters - vectors - 2) / vectors;
  return static_cast<int>(min(fitting, vectors == 1 ? 10 : 8));
}

Index offset_of(RowOffsets rows, Index row) {
  return rows.table != nullptr ? rows.table[row] : row * rows.stride;
}

template <int Rows, int Vectors, class LastLanes>
[[gnu::always_inline]] inline void store_tile(const Product& product, Index first_row,
                                              const Vec (&sums)[Rows][Vectors], LastLanes last) {
  float* const out = product.out;
  const RowOffsets out_rows = product.out_rows;
  const Write write = product.write;
#pragma GCC unroll 16
  for (int m = 0; m < Rows; ++m) {
    float* row = out + offset_of(out_rows, first_row + m);
#pragma GCC unroll 4
    for (int v = 0; v + 1 < Vectors; ++v) put(Whole{}, row + v * kLanes, sums[m][v], write);
    put(last, row + (Vectors - 1) * kLanes, sums[m][Vectors - 1], write);
  }
}

/// Computes the rows in `range`, Rows at a time. A tile's sums stay in registers throughout.
template <int Rows, int Vectors, bool ByLane>
[[gnu::noinline]] void multiply_tiles(const Product& product, Range range) {
  for (Index first_row = range.first; first_row < range.last; first_row += Rows) {
    Vec sums[Rows][Vectors];
    const float* left[Rows];
#pragma GCC unroll 16
    for (int m = 0; m < Rows; ++m) {
      left[m] = product.left + offset_of(product.left_rows, first_row + m);
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) {
        sums[m][v] = product.bias != nullptr ? Whole::load(product.bias + v * kLanes) : Vec(0);
      }
    }

    for (Index s = 0; s < product.segment_count; ++s) {
      Index at = product.segments[s].left;
      const float* right = product.right + product.segments[s].right;
      for (Index k = product.depth; k > 0; --k) {
        Vec factors[Vectors];
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) factors[v] = Whole::load(right + v * kLanes);
#pragma GCC unroll 16
        for (int m = 0; m < Rows; ++m) {
          const Vec value = ByLane ? Whole::load(left[m] + at) : Vec(left[m][at]);
#pragma GCC unroll 4
          for (int v = 0; v < Vectors; ++v)
            sums[m][v] = multiply_add(value, factors[v], sums[m][v]);
        }
        at += product.left_step;
        right += product.right_step;
      }
    }

    const Index last_columns = product.columns - (Vectors - 1) * kLanes;
    if (last_columns == kLanes) {
      store_tile(product, first_row, sums, Whole{});
    } else {
      store_tile(product, first_row, sums, Partial(last_columns));
    }
  }
}

template <int Vectors, bool ByLane, int Rows = tallest_tile(Vectors)>
void multiply_tiles_of(Index height, const Product& product, Range range) {
  if (height == Rows) return multiply_tiles<Rows, Vectors, ByLane>(product, range);
  if constexpr (Rows > 1) multiply_tiles_of<Vectors, ByLane, Rows - 1>(height, product, range);
}

/// Uses tiles of two neighbouring heights, since a low tile at the end would wait on its own sums.
template <int Vectors, bool ByLane = false>
void multiply_panel(const Product& product) {
  if constexpr (Vectors > 1) {
    if (product.columns <= (Vectors - 1) * kLanes) return multiply_panel<Vectors - 1>(product);
  }
  if (product.rows == 0) return;
  const Index tiles = ceil_div(product.rows, tallest_tile(Vectors));
  const Index height = product.rows / tiles;
  const Index tall_rows = product.rows % tiles * (height + 1);
  if (tall_rows > 0) multiply_tiles_of<Vectors, ByLane>(height + 1, product, {0, tall_rows});
  multiply_tiles_of<Vectors, ByLane>(height, product, {tall_rows, product.rows});
}

}  // namespace

void multiply(const Product& product) { multiply_panel<kPanelVectors>(product); }
void multiply_by_lane(const Product& product) { multiply_panel<1, true>(product); }

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
