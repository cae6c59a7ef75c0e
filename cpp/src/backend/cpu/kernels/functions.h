// The functions that formulas may call, on vectors of floats and on integers.
#pragma once

#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "backend/cpu/kernels/simd.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

inline Vec real(double constant) { return static_cast<float>(constant); }

inline Vec abs(Vec x) { return packet::pabs(x.lanes); }
inline Vec floor(Vec x) { return packet::pfloor(x.lanes); }
inline Vec rint(Vec x) { return packet::print(x.lanes); }
inline Vec log(Vec x) { return packet::plog(x.lanes); }
inline Vec sin(Vec x) { return packet::psin(x.lanes); }
inline Vec cos(Vec x) { return packet::pcos(x.lanes); }
inline Vec tanh(Vec x) { return packet::ptanh(x.lanes); }
inline Vec exp(Vec x) { return packet::pexp_float(x.lanes); }
inline Vec erf(Vec x) { return packet::perf(x.lanes); }

// Eigen 3.4 has no log1p or pow for Arm's vectors.
inline Vec log1p(Vec x) {
  const Vec sum = 1 + x;  // whose rounding error cancels in the quotient
  return pick(sum == 1 || sum == kInfinity, x, x * (log(sum) / (sum - 1)));
}

inline Vec expm1(Vec x) {
  const Vec half = tanh(0.5F * x);  // which does not cancel near zero
  return pick(abs(x) < 1, 2 * half / (1 - half), exp(x) - 1);
}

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

  const Vec rough = __builtin_convertvector(power, Packet);
  const Vec whole = pick(abs(rough) < 200, rint(rough), pick(rough < 0, -200, 200));
  const Doubles rest = (power - __builtin_convertvector(whole.lanes, Doubles)) * std::numbers::ln2;
  Doubles sum = Doubles{} + 1;  // the series of exp(rest)
#pragma GCC unroll 9
  for (int n = 9; n > 0; --n) sum = sum * (rest * (1.0 / n)) + 1;
  const Vec mantissa = pick(abs(whole) < 200, __builtin_convertvector(sum, Packet), 1);
  return packet::pldexp(mantissa.lanes, whole.lanes);
}

inline Vec pow(Vec x, Vec y) {
  const Vec size = abs(x), ordinary = ordinary_pow(size, y);
  if (!any_of(x < 0x1p-126F || is_nan(0 * x * y))) return ordinary;
  const Mask extreme = size < 0x1p-126F || size == kInfinity || abs(y) == kInfinity;
  const Vec limit = pick(size == 1, 1, pick((size - 1) * pick(y < 0, -1, 1) > 0, kInfinity, 0));
  const Vec power = pick(extreme, limit, ordinary);
  const Mask odd = rint(y) == y && rint(0.5F * y) != 0.5F * y;
  const Mask undefined = is_nan(x) || is_nan(y) || (x < 0 && size != kInfinity && rint(y) != y);
  const Vec with_sign = pick(odd && (x < 0 || 1 / x < 0), -power, power);
  return pick(y == 0 || x == 1, 1, pick(undefined, __builtin_nanf(""), with_sign));
}

/// x less a whole multiple of y, exactly.
inline Vec fmod(Vec x, Vec y) {
#ifdef EIGEN_VECTORIZE_FMA
  const Vec quotient = rint(x / y);
  const Mask inexact = abs(quotient) > 0x1p22F || abs(y) == kInfinity;
  if (!any_of(inexact)) return multiply_add(-quotient, y, x);
#endif
  for (Index i = 0; i < kLanes; ++i) x.lanes[i] = __builtin_fmodf(x.lanes[i], y.lanes[i]);
  return x;
}

inline Index pick(bool condition, Index a, Index b) { return condition ? a : b; }

using Real = Vec;
using Integer = Index;
#include "backend/formula_functions.h"

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
