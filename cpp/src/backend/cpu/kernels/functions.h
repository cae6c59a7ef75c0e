// The functions that formulas may call, on vectors of floats and on integers.
#pragma once

#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "backend/cpu/kernels/simd.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

inline Vec abs(Vec x) { return packet::pabs(x.lanes); }
inline Vec sign(Vec x) { return pick(x > 0, 1, pick(x < 0, -1, 0)); }
inline Vec floor(Vec x) { return packet::pfloor(x.lanes); }
inline Vec rint(Vec x) { return packet::print(x.lanes); }
inline Vec log(Vec x) { return packet::plog(x.lanes); }
inline Vec log1p(Vec x) { return packet::plog1p(x.lanes); }
inline Vec sin(Vec x) { return packet::psin(x.lanes); }
inline Vec cos(Vec x) { return packet::pcos(x.lanes); }
inline Vec tanh(Vec x) { return packet::ptanh(x.lanes); }
inline Vec exp(Vec x) { return packet::pexp_float(x.lanes); }
inline Vec sigmoid(Vec x) { return 1 / (1 + exp(-x)); }
/// Keeps a NaN in x.
inline Vec at_least(Vec x, Vec low) { return pick(x < low, low, x); }

inline Vec clamped(Vec x, Vec low, Vec high) {
  return pick(at_least(x, low) > high, high, at_least(x, low));
}
inline Vec expm1(Vec x) {
  const Vec half = tanh(0.5F * x);  // which does not cancel near zero
  return pick(abs(x) < 1, 2 * half / (1 - half), exp(x) - 1);
}

inline Vec softplus(Vec x) { return at_least(x, 0) + log1p(exp(-abs(x))); }
inline Vec normal_cdf(Vec x) { return 0.5F + 0.5F * Vec(packet::perf((x * 0.70710678F).lanes)); }

/// For a positive, finite x and a finite y. Doubles hold the digits that 2^(y log2 x) would lose.
inline Vec ordinary_pow(Vec x, Vec y) {
  using Doubles [[gnu::vector_size(2 * sizeof(Packet))]] = double;
  Vec exponent;
  const Vec fraction = packet::pfrexp(x.lanes, exponent.lanes);
  const Mask low = fraction < 0.70710678F;
  const auto near_one = __builtin_convertvector(pick(low, 2 * fraction, fraction).lanes, Doubles);
  const Doubles s = (near_one - 1) / (near_one + 1);
  Doubles series{};  // of atanh(s) / s
#pragma GCC unroll 8
  for (int odd = 13; odd > 0; odd -= 2) series = series * (s * s) + 1.0 / odd;
  const Doubles power = __builtin_convertvector(y.lanes, Doubles) *
                        (__builtin_convertvector(pick(low, exponent - 1, exponent).lanes, Doubles) +
                         s * series * (2 / std::numbers::ln2));

  const Vec whole = rint(clamped(__builtin_convertvector(power, Packet), -200, 200));
  const Doubles rest = (power - __builtin_convertvector(whole.lanes, Doubles)) * std::numbers::ln2;
  Doubles sum = Doubles{} + 1;  // the series of exp(rest)
#pragma GCC unroll 9
  for (int n = 9; n > 0; --n) sum = sum * (rest * (1.0 / n)) + 1;
  const Vec mantissa = pick(abs(whole) < 200, __builtin_convertvector(sum, Packet), 1);
  return packet::pldexp(mantissa.lanes, whole.lanes);
}

inline Vec pow(Vec x, Vec y) {
  const Mask special = x < 0x1p-126F || is_nan(0 * x * y);
  const Vec ordinary = ordinary_pow(x, y);
  return any_of(special) ? pick(special, packet::generic_pow(x.lanes, y.lanes), ordinary)
                         : ordinary;
}

/// The slope of x * sigmoid(u), given u and x * du/dx.
inline Vec gate_slope(Vec u, Vec x_times_slope) {
  const Vec gate = sigmoid(u);
  const Vec bend = gate * (1 - gate);
  return gate + pick(bend == 0, 0, bend * x_times_slope);
}

/// x less a whole multiple of y, exactly.
inline Vec exact_rest(Vec x, Vec y) {
#ifdef EIGEN_VECTORIZE_FMA
  const Vec quotient = rint(x / y);
  const Mask inexact = abs(quotient) > 0x1p22F || abs(y) == kInfinity;
  if (!any_of(inexact)) return multiply_add(-quotient, y, x);
#endif
  for (Index i = 0; i < kLanes; ++i) x.lanes[i] = __builtin_fmodf(x.lanes[i], y.lanes[i]);
  return x;
}

/// Of the sign of y, as in Python.
inline Vec floor_remainder(Vec x, Vec y) {
  const Vec rest = exact_rest(x, y);
  return pick(sign(rest) * sign(y) < 0, rest + y, rest);
}

inline Vec floor_divide(Vec x, Vec y) {
  return pick(y == 0, x / y, rint((x - floor_remainder(x, y)) / y));
}

inline Index pick(bool condition, Index a, Index b) { return condition ? a : b; }
inline Index abs(Index x) { return x < 0 ? -x : x; }
inline Index sign(Index x) { return clamp(x, -1, 1); }
inline Index floor(Index x) { return x; }
inline Index rint(Index x) { return x; }
// Division by zero gives zero, as in NumPy.
inline Index floor_remainder(Index x, Index y) {
  const Index rest = y == 0 || y == -1 ? 0 : x % y;
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

inline Index floor_divide(Index x, Index y) {
  if (y == 0 || y == -1) return x * y;
  return x / y - (x % y != 0 && (x < 0) != (y < 0) ? 1 : 0);
}

inline Index pow(Index x, Index y) {
  if (y < 0) return abs(x) == 1 ? pow(x, y & 1) : 0;
  Index result = 1;
  for (; y > 0; y /= 2, x *= x) result *= y % 2 == 1 ? x : 1;
  return result;
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
