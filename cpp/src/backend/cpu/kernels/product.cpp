#include "backend/cpu/kernels/product.h"

#include "backend/cpu/kernels/sums.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {
namespace {

/// The tallest tile whose sums fit the vector registers and whose rows fit the integer ones.
constexpr int tallest_tile(int vectors) {
  const int fitting = (kRegisters - vectors - 2) / vectors;
  return static_cast<int>(min(fitting, vectors == 1 ? 10 : 8));
}

/// Calls body(m, start of that row) for each row of a tile.
template <int Rows, class T, class Body>
[[gnu::always_inline]] inline void for_each_row(T* matrix, RowOffsets rows, Index first_row,
                                                const Body& body) {
  if (rows.table != nullptr) {
#pragma GCC unroll 16
    for (int m = 0; m < Rows; ++m) body(m, matrix + rows.table[first_row + m]);
    return;
  }
  T* row = matrix + first_row * rows.stride;
#pragma GCC unroll 16
  for (int m = 0; m < Rows; ++m, row += rows.stride) body(m, row);
}

template <int Rows, int Vectors, class LastLanes>
[[gnu::always_inline]] inline void store_tile(const Product& product, Index first_row,
                                              Vec (&sums)[Rows][Vectors], LastLanes last) {
  // Calls body(sum, its place in the matrix, lanes).
  const auto for_each_sum = [&](auto* matrix, const auto& body) __attribute__((always_inline)) {
    for_each_row<Rows>(matrix, product.out_rows, first_row, [&](int m, auto* row) {
#pragma GCC unroll 4
      for (int v = 0; v + 1 < Vectors; ++v) body(sums[m][v], row + v * kLanes, Whole{});
      body(sums[m][Vectors - 1], row + (Vectors - 1) * kLanes, last);
    });
  };
  if (product.addend != nullptr)
    for_each_sum(product.addend,
                 [](Vec& sum, const float* at, auto lanes) { sum += lanes.load(at); });
  if (Rectifier::is(product.activation)) {
    const Rectifier rectify(product.activation);
#pragma GCC unroll 32
    for (int i = 0; i < Rows * Vectors; ++i)
      sums[i / Vectors][i % Vectors] = rectify(sums[i / Vectors][i % Vectors]);
  }
  for_each_sum(product.out, [](Vec& sum, float* at, auto lanes) { lanes.store(at, sum); });
}

/// Applies any other activation while the result is in the cache, to runs of evenly spaced rows.
void activate_rows(const Product& product) {
  const auto offset = [rows = product.out_rows](Index row) { return rows.of(row); };
  for (Index first = 0, last = 1; first < product.rows; first = last++) {
    const Index stride = last < product.rows ? offset(last) - offset(first) : 0;
    while (last < product.rows && offset(last) - offset(last - 1) == stride) ++last;
    activate(product.activation, product.out + offset(first), last - first, stride,
             product.columns);
  }
}

/// A tile's sums stay in registers throughout. It is a function of its own, so that the compiler
/// does not keep an address for each row from tile to tile, for which it has no registers.
template <int Rows, int Vectors, bool ByLane>
[[gnu::noinline, gnu::flatten]] void multiply_tile(const Product& product, Index first_row) {
  Vec sums[Rows][Vectors];
#pragma GCC unroll 4
  for (int v = 0; v < Vectors; ++v) {
    const Vec bias = product.bias != nullptr ? Whole::load(product.bias + v * kLanes) : Vec(0);
#pragma GCC unroll 16
    for (int m = 0; m < Rows; ++m) sums[m][v] = bias;
  }
  const float* left[Rows];
  for_each_row<Rows>(product.left, product.left_rows, first_row,
                     [&](int m, const float* row) { left[m] = row; });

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
        for (int v = 0; v < Vectors; ++v) sums[m][v] = multiply_add(value, factors[v], sums[m][v]);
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

template <int Vectors, bool ByLane, int Rows = tallest_tile(Vectors)>
void multiply_tiles_of(Index height, const Product& product, Range range) {
  if constexpr (Rows > 1) {
    if (height < Rows) return multiply_tiles_of<Vectors, ByLane, Rows - 1>(height, product, range);
  }
  for (Index row = range.first; row < range.last; row += Rows)
    multiply_tile<Rows, Vectors, ByLane>(product, row);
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
  if (product.activation.applies && !Rectifier::is(product.activation)) activate_rows(product);
}

using Multiplier = void (*)(const Product&);

/// Writes the bare sums of some rows, `width` apart.
void sum_deep_rows(Multiplier multiplier, const Product& product, Range rows, float* sums,
                   Index width) {
  Product part = product;
  Segment segment{};
  part.rows = rows.size();
  part.segments = &segment;
  part.segment_count = 1;
  if (part.left_rows.table != nullptr) {
    part.left_rows.table += rows.first;
  } else {
    part.left += part.left_rows.of(rows.first);
  }
  part.out_rows = {nullptr, width};
  part.bias = nullptr;
  part.activation = {};
  const Index terms = product.segment_count * product.depth;
  const Index run_length = min(product.rows, product.columns) <= kLanes ? kThinRun : kDepthBlock;
  sum_in_runs({0, terms}, run_length, sums, rows.size() * width, [&](Range run, float* recent) {
    part.addend = part.out = recent;
    for (Index term = run.first; term < run.last; term += part.depth) {
      const Segment& whole = product.segments[term / product.depth];
      const Index k = term % product.depth;
      segment = {whole.left + k * product.left_step, whole.right + k * product.right_step};
      part.depth = min(product.depth - k, run.last - term);
      multiplier(part);
    }
  });
}

/// A huge kernel, or the weight's gradient along a long signal, is summed in runs.
void multiply_any_depth(Multiplier multiplier, const Product& product) {
  constexpr Index kDeepest = 16 * kDepthBlock, kBlockRows = 48;
  if (product.segment_count * product.depth <= kDeepest) return multiplier(product);
  const Index width = round_up(product.columns, kLanes);
  float sums[kBlockRows * kPanelColumns];
  for (Index first = 0; first < product.rows; first += kBlockRows) {
    const Range rows{first, min(first + kBlockRows, product.rows)};
    sum_deep_rows(multiplier, product, rows, sums, width);
    for (Index row = rows.first; row < rows.last; ++row) {
      float* own = sums + (row - first) * width;
      const Index at = product.out_rows.of(row);
      if (product.bias != nullptr) copy_run(own, product.bias, product.columns, Write::Add);
      if (product.addend != nullptr)
        copy_run(own, product.addend + at, product.columns, Write::Add);
      copy_run(product.out + at, own, product.columns);
    }
  }
  if (product.activation.applies && product.rows > 0) activate_rows(product);
}

}  // namespace

void multiply(const Product& product) {
  multiply_any_depth(multiply_panel<kPanelVectors>, product);
}
void multiply_by_lane(const Product& product) {
  multiply_any_depth(multiply_panel<1, true>, product);
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
