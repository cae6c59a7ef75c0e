// The functions that formulas.h builds on, in what C++ and OpenCL C have in common. A backend
// defines Real, Integer, pick(), real() and the elementary functions, and then includes this text.
// OpenCL C has no overloading, so there a kernel takes one half.
#pragma once

#ifndef INTEGER_ARITHMETIC

static inline Real sign(Real x) { return pick(x > 0, 1, pick(x < 0, -1, 0)); }
static inline Real sigmoid(Real x) { return 1 / (1 + exp(-x)); }
/// Keeps a NaN in x.
static inline Real at_least(Real x, Real low) { return pick(x < low, low, x); }
static inline Real softplus(Real x) { return at_least(x, 0) + log1p(exp(-abs(x))); }
static inline Real normal_cdf(Real x) { return 0.5F + 0.5F * erf(x * real(0.7071067811865476)); }

static inline Real clamped(Real x, Real low, Real high) {
  return pick(at_least(x, low) > high, high, at_least(x, low));
}

/// The slope of x * sigmoid(u), given u and x * du/dx.
static inline Real gate_slope(Real u, Real x_times_slope) {
  const Real gate = sigmoid(u);
  const Real bend = gate * (1 - gate);
  return gate + pick(bend == 0, 0, bend * x_times_slope);
}

/// Of the sign of y, as in Python.
static inline Real floor_remainder(Real x, Real y) {
  const Real rest = fmod(x, y);
  return pick(sign(rest) * sign(y) < 0, rest + y, rest);
}

static inline Real floor_divide(Real x, Real y) {
  return pick(y == 0, x / y, rint((x - floor_remainder(x, y)) / y));
}

#endif
#ifndef REAL_ARITHMETIC

static inline Integer abs(Integer x) { return x < 0 ? -x : x; }
static inline Integer sign(Integer x) { return pick(x > 0, 1, pick(x < 0, -1, 0)); }
static inline Integer floor(Integer x) { return x; }
static inline Integer rint(Integer x) { return x; }

// The kernels report a division by zero. Until then it must not trap.
static inline Integer floor_remainder(Integer x, Integer y) {
  const Integer rest = y == 0 || y == -1 ? 0 : x % y;
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

static inline Integer floor_divide(Integer x, Integer y) {
  if (y == 0 || y == -1) return x * y;
  return x / y - (x % y != 0 && (x < 0) != (y < 0) ? 1 : 0);
}

static inline Integer pow(Integer x, Integer y) {
  if (y < 0 && abs(x) != 1) return 0;
  Integer result = 1;
  for (y = y < 0 ? y & 1 : y; y > 0; y /= 2, x *= x) result *= y % 2 == 1 ? x : 1;
  return result;
}

#endif
