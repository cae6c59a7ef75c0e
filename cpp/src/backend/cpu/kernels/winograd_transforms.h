// Winograd's F(4, 3): four outputs of a three-tap filter g on six inputs d, as
//   y = A'((G g) * (B' d)).
// The points are 0, +-a, +-b and infinity, with b = 1 / a = sqrt(2). They cost as few operations as
// the usual 1 and 2, and round less.
#pragma once

#include "backend/cpu/kernels/simd.h"

namespace rushlight::cpu::RUSHLIGHT_ISA::winograd {

inline constexpr int kTaps = 3, kOutputs = 4, kSide = 6, kPoints = kSide * kSide;
inline constexpr Index kTapCount = Index{kTaps} * kTaps;
inline constexpr float kA = 0.70710678118654752F, kB = 1.41421356237309505F;
inline constexpr float kWeightOfA = -1 / 1.5F, kWeightOfB = 1 / 6.0F;

/// B'
struct SpreadInputs {
  static constexpr int kIn = kSide, kOut = kSide;
  static void apply(const Vec* d, Vec* v) {
    const Vec even_a = multiply_add(-2, d[2], d[4]), odd_a = multiply_add(-2, d[1], d[3]);
    const Vec even_b = multiply_add(-0.5F, d[2], d[4]), odd_b = multiply_add(-0.5F, d[1], d[3]);
    v[0] = multiply_add(-2.5F, d[2], d[0] + d[4]);
    v[1] = multiply_add(kA, odd_a, even_a);
    v[2] = multiply_add(-kA, odd_a, even_a);
    v[3] = multiply_add(kB, odd_b, even_b);
    v[4] = multiply_add(-kB, odd_b, even_b);
    v[5] = multiply_add(-2.5F, d[3], d[1] + d[5]);
  }
};

/// G
struct SpreadTaps {
  static constexpr int kIn = kTaps, kOut = kSide;
  static void apply(const Vec* g, Vec* u) {
    const Vec even_a = kWeightOfA * multiply_add(0.5F, g[2], g[0]);
    const Vec even_b = kWeightOfB * multiply_add(2, g[2], g[0]);
    u[0] = g[0];
    u[1] = multiply_add(kWeightOfA * kA, g[1], even_a);
    u[2] = multiply_add(-kWeightOfA * kA, g[1], even_a);
    u[3] = multiply_add(kWeightOfB * kB, g[1], even_b);
    u[4] = multiply_add(-kWeightOfB * kB, g[1], even_b);
    u[5] = g[2];
  }
};

/// A'
struct GatherOutputs {
  static constexpr int kIn = kSide, kOut = kOutputs;
  static void apply(const Vec* m, Vec* y) {
    const Vec even_a = m[1] + m[2], odd_a = kA * (m[1] - m[2]);
    const Vec even_b = m[3] + m[4], odd_b = kB * (m[3] - m[4]);
    y[0] = m[0] + even_a + even_b;
    y[1] = odd_a + odd_b;
    y[2] = multiply_add(0.5F, even_a, even_b + even_b);
    y[3] = multiply_add(0.5F, odd_a, multiply_add(2, odd_b, m[5]));
  }
};

/// A, for the weight's gradient.
struct SpreadOutputs {
  static constexpr int kIn = kOutputs, kOut = kSide;
  static void apply(const Vec* y, Vec* z) {
    const Vec even_a = multiply_add(0.5F, y[2], y[0]), odd_a = multiply_add(0.5F, y[3], y[1]);
    const Vec even_b = multiply_add(2, y[2], y[0]), odd_b = multiply_add(2, y[3], y[1]);
    z[0] = y[0];
    z[1] = multiply_add(kA, odd_a, even_a);
    z[2] = multiply_add(-kA, odd_a, even_a);
    z[3] = multiply_add(kB, odd_b, even_b);
    z[4] = multiply_add(-kB, odd_b, even_b);
    z[5] = y[3];
  }
};

/// G', for the weight's gradient.
struct GatherTaps {
  static constexpr int kIn = kSide, kOut = kTaps;
  static void apply(const Vec* u, Vec* g) {
    const Vec even_a = kWeightOfA * (u[1] + u[2]), even_b = kWeightOfB * (u[3] + u[4]);
    g[0] = u[0] + even_a + even_b;
    g[1] = multiply_add(kWeightOfA * kA, u[1] - u[2], (kWeightOfB * kB) * (u[3] - u[4]));
    g[2] = multiply_add(0.5F, even_a, multiply_add(2, even_b, u[5]));
  }
};

/// Applies a transform along both axes of load(row, column), and calls store(row, column, value).
template <class Transform, class Load, class Store>
[[gnu::always_inline]] inline void transform(const Load& load, const Store& store) {
  constexpr int kIn = Transform::kIn, kOut = Transform::kOut;
  Vec halfway[kIn][kOut];
#pragma GCC unroll 6
  for (int column = 0; column < kIn; ++column) {
    Vec line[kIn];
#pragma GCC unroll 6
    for (int row = 0; row < kIn; ++row) line[row] = load(row, column);
    Transform::apply(line, halfway[column]);
  }
#pragma GCC unroll 6
  for (int row = 0; row < kOut; ++row) {
    Vec line[kIn], result[kOut];
#pragma GCC unroll 6
    for (int column = 0; column < kIn; ++column) line[column] = halfway[column][row];
    Transform::apply(line, result);
#pragma GCC unroll 6
    for (int column = 0; column < kOut; ++column) store(row, column, result[column]);
  }
}

/// Vectors in rows and columns.
struct Grid {
  float* at(int row, int column) const { return corner + row * row_step + column * column_step; }
  float* corner;
  Index row_step, column_step;
};

/// Not inlined: in a loop, the compiler would keep an address for each of the 72 vectors.
template <class Transform>
[[gnu::noinline, gnu::flatten]] void transform_grid(const Grid& source, const Grid& target) {
  const Grid from = source, to = target;  // copies that the stores cannot alias
  transform<Transform>([&](int y, int x) { return Whole::load(from.at(y, x)); },
                       [&](int y, int x, Vec value) { Whole::store(to.at(y, x), value); });
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA::winograd
