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

/// These are cheap enough to apply while the sums are in registers.
bool is_rectifier(const Activation& activation) {
  return activation.applies &&
         (activation.formula == Formula::relu || activation.formula == Formula::leaky_relu);
}

/// Calls body(sum, its offset in the result, lanes) on each vector of a tile.
template <int Rows, int Vectors, class LastLanes, class Body>
[[gnu::always_inline]] inline void for_each_sum(RowOffsets out_rows, Index first_row,
                                                Vec (&sums)[Rows][Vectors], LastLanes last,
                                                const Body& body) {
#pragma GCC unroll 16
  for (int m = 0; m < Rows; ++m) {
    const Index row = offset_of(out_rows, first_row + m);
#pragma GCC unroll 4
    for (int v = 0; v + 1 < Vectors; ++v) body(sums[m][v], row + v * kLanes, Whole{});
    body(sums[m][Vectors - 1], row + (Vectors - 1) * kLanes, last);
  }
}

template <int Rows, int Vectors, class LastLanes>
[[gnu::always_inline]] inline void store_tile(const Product& product, Index first_row,
                                              Vec (&sums)[Rows][Vectors], LastLanes last) {
  const auto update =
      [&, rows = product.out_rows](const auto& body)
          __attribute__((always_inline)) { for_each_sum(rows, first_row, sums, last, body); };
  if (const float* addend = product.addend)
    update([=](Vec& sum, Index at, auto lanes) { sum += lanes.load(addend + at); });
  if (is_rectifier(product.activation)) {
    if (product.activation.formula == Formula::relu) {
      update([](Vec& sum, Index, auto) { sum = pick(sum < 0, 0, sum); });
    } else {
      const Vec slope = product.activation.p;
      update([=](Vec& sum, Index, auto) { sum = pick(sum < 0, slope * sum, sum); });
    }
  }
  update([out = product.out](Vec& sum, Index at, auto lanes) { lanes.store(out + at, sum); });
}

/// Applies any other activation while the result is in the cache, to runs of evenly spaced rows.
void activate_rows(const Product& product) {
  const auto offset = [&](Index row) { return offset_of(product.out_rows, row); };
  for (Index first = 0, last = 1; first < product.rows; first = last++) {
    const Index stride = last < product.rows ? offset(last) - offset(first) : 0;
    while (last < product.rows && offset(last) - offset(last - 1) == stride) ++last;
    activate(product.activation, product.out + offset(first), last - first, stride,
             product.columns);
  }
}

/// Computes the rows in `range`, Rows at a time. A tile's sums stay in registers throughout.
template <int Rows, int Vectors, bool ByLane>
[[gnu::noinline, gnu::flatten]] void multiply_tiles(const Product& product, Range range) {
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
  if (product.activation.applies && !is_rectifier(product.activation)) activate_rows(product);
}

}  // namespace

void multiply(const Product& product) { multiply_panel<kPanelVectors>(product); }
void multiply_by_lane(const Product& product) { multiply_panel<1, true>(product); }

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
