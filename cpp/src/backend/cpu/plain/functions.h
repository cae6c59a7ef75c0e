// The functions that formulas may call, on doubles.
#pragma once

#include <cmath>

namespace rushlight::cpu::plain {

using std::abs, std::cos, std::erf, std::exp, std::expm1, std::floor, std::fmod, std::log,
    std::log1p, std::pow, std::rint, std::sin, std::sqrt, std::tanh;

inline double pick(bool condition, double a, double b) { return condition ? a : b; }
inline double real(double constant) { return constant; }
inline double multiply_add(double a, double b, double c) { return a * b + c; }

using Real = double;
#define REAL_ARITHMETIC
#include "backend/formula_functions.h"
#undef REAL_ARITHMETIC

}  // namespace rushlight::cpu::plain
