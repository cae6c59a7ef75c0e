// The functions that formulas may call, on vectors of floats and on integers.
#pragma once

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

inline Index pick(bool condition, Index a, Index b) { return condition ? a : b; }
inline Index abs(Index x) { return x < 0 ? -x : x; }
inline Index sign(Index x) { return clamp(x, -1, 1); }
inline Index floor(Index x) { return x; }
inline Index rint(Index x) { return x; }

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
