// Every element-wise function, with its derivatives.
//
// Each entry is X(name, arity, kind, value, dx, dy). The expressions use only what C++ and OpenCL C
// have in common, so that one text serves every backend. Their variables:
//   x, y   the operands. In the derivative of a unary function, y is the result
//   g      the gradient of the result (or a third operand); dx and dy are those of x and y
//   p, q   constants of the op
// pick(c, a, b) is c ? a : b. A constant that float32 would round is written real(...), with all
// the digits of a double. Autograd keeps just the variables that a derivative mentions.
#pragma once

#include <cstdint>

// clang-format off
#define RUSHLIGHT_FORMULAS(X) \
  X(neg,          1, Number,  -x,                                  -g, 0) \
  X(abs,          1, Number,  abs(x),                              g * sign(x), 0) \
  X(sign,         1, Number,  sign(x),                             0, 0) \
  X(floor,        1, Number,  floor(x),                            0, 0) \
  X(ceil,         1, Number,  -floor(-x),                          0, 0) \
  X(round,        1, Number,  rint(x),                             0, 0) \
  X(square,       1, Number,  x * x,                               2 * g * x, 0) \
  X(cube,         1, Real,    x * x * x,                           3 * g * x * x, 0) \
  X(reciprocal,   1, Real,    1 / x,                               -g * y * y, 0) \
  X(sqrt,         1, Real,    sqrt(x),                             g / (2 * y), 0) \
  X(rsqrt,        1, Real,    1 / sqrt(x),                         -0.5f * g * y * y * y, 0) \
  X(exp,          1, Real,    exp(x),                              g * y, 0) \
  X(log,          1, Real,    log(x),                              g / x, 0) \
  X(log1p,        1, Real,    log1p(x),                            g / (1 + x), 0) \
  X(sin,          1, Real,    sin(x),                              g * cos(x), 0) \
  X(cos,          1, Real,    cos(x),                              -g * sin(x), 0) \
  X(tanh,         1, Real,    tanh(x),                             g * (1 - y * y), 0) \
  X(erf,          1, Real,    erf(x), \
                              g * real(1.1283791670955126) * exp(-x * x), 0) \
  X(sigmoid,      1, Real,    sigmoid(x),                          g * y * (1 - y), 0) \
  X(relu,         1, Number,  pick(x < 0, 0, x),                   pick(y <= 0, 0, g), 0) \
  X(leaky_relu,   1, Real,    pick(x < 0, p * x, x),               pick(x > 0, g, p * g), 0) \
  X(leaky_relu_,  1, Real,    pick(x < 0, p * x, x),               pick(y > 0, g, p * g), 0) \
  X(clamp,        1, Real,    clamped(x, p, q),                    pick(x >= p && x <= q, g, 0), 0) \
  X(elu,          1, Real,    pick(x > 0, x, p * expm1(x)),        pick(x > 0, g, g * p * exp(x)), 0) \
  X(silu,         1, Real,    x * sigmoid(x), \
                              g * sigmoid(x) * (1 + x * (1 - sigmoid(x))), 0) \
  X(softplus,     1, Real,    pick(p * x > q, x, softplus(p * x) / p), \
                              pick(p * x > q, g, g * sigmoid(p * x)), 0) \
  X(gelu,         1, Real,    x * normal_cdf(x), \
                              g * (normal_cdf(x) + real(0.3989422804014327) * x * exp(-0.5f * x * x)), 0) \
  X(gelu_tanh,    1, Real,    x * sigmoid(x * (p + q * x * x)), \
                              g * gate_slope(x * (p + q * x * x), x * (p + 3 * q * x * x)), 0) \
  X(add,          2, Number,  x + y,                               g, g) \
  X(sub,          2, Number,  x - y,                               g, -g) \
  X(mul,          2, Number,  x * y,                               g * y, g * x) \
  X(div,          2, Real,    x / y,                               g / y, -g * (x / y) / y) \
  X(floor_divide, 2, Number,  floor_divide(x, y),                  0, 0) \
  X(remainder,    2, Number,  floor_remainder(x, y),               g, -g * floor_divide(x, y)) \
  X(pow,          2, Number,  pow(x, y), \
                              pick(y == 0, 0, g * y * pow(x, y - 1)), \
                              pick(x == 0 && y >= 0, 0, g * exp(y * log(x)) * log(x))) \
  X(drop,         2, Real,    pick(y < p, 0, q) * x,               pick(y < p, 0, q) * g, 0) \
  X(choose,       3, Number,  pick(g != 0, x, y),                  0, 0) \
  X(bitwise_and,  2, Bits,    x & y,                               0, 0) \
  X(bitwise_or,   2, Bits,    x | y,                               0, 0) \
  X(bitwise_xor,  2, Bits,    x ^ y,                               0, 0) \
  X(weighted_sum, 2, Real,    p * x + q * y,                       g * p, g * q) \
  X(maximum,      2, Number,  pick(x > y || x != x, x, y), \
                              pick(x < y, 0, pick(x == y, g / 2, g)), \
                              pick(x > y, 0, pick(x == y, g / 2, g))) \
  X(minimum,      2, Number,  pick(x < y || x != x, x, y), \
                              pick(x > y, 0, pick(x == y, g / 2, g)), \
                              pick(x < y, 0, pick(x == y, g / 2, g))) \
  X(eq,           2, Test,    pick(x == y, 1, 0),                  0, 0) \
  X(ne,           2, Test,    pick(x != y, 1, 0),                  0, 0) \
  X(lt,           2, Test,    pick(x < y, 1, 0),                   0, 0) \
  X(le,           2, Test,    pick(x <= y, 1, 0),                  0, 0) \
  X(gt,           2, Test,    pick(x > y, 1, 0),                   0, 0) \
  X(ge,           2, Test,    pick(x >= y, 1, 0),                  0, 0) \
  X(squared_error, 2, Real,   (x - y) * (x - y),                   2 * g * (x - y), 2 * g * (y - x)) \
  X(absolute_error, 2, Real,  abs(x - y),                          g * sign(x - y), g * sign(y - x)) \
  X(huber,        2, Real,    q * pick(abs(x - y) < p, 0.5f * (x - y) * (x - y), p * (abs(x - y) - 0.5f * p)), \
                              g * q * clamped(x - y, -p, p), g * q * clamped(y - x, -p, p)) \
  X(logit_cross_entropy, 2, Real, \
                              at_least(x, 0) - x * y + softplus(-abs(x)), g * (sigmoid(x) - y), -g * x) \
  X(binary_cross_entropy, 2, Real, \
                              (y - 1) * at_least(log1p(-x), -100) - y * at_least(log(x), -100), \
                              g * (x - y) / at_least(x * (1 - x), 1e-12f), \
                              g * (at_least(log1p(-x), -100) - at_least(log(x), -100))) \
  X(normal_cdf,   1, Real,    normal_cdf(x), \
                              real(0.3989422804014327) * g * exp(-0.5f * x * x), 0) \
  X(product,      3, Real,    p * x * y * g,                       0, 0)
// clang-format on

namespace rushlight {

enum class Formula : std::uint8_t {
#define RUSHLIGHT_ENUMERATE(name, ...) name,
  RUSHLIGHT_FORMULAS(RUSHLIGHT_ENUMERATE)
#undef RUSHLIGHT_ENUMERATE
};

/// Whether a y of zero is an error among integers.
constexpr bool divides(Formula formula) {
  return formula == Formula::floor_divide || formula == Formula::remainder;
}

/// Which dtypes a formula takes and gives.
enum class FormulaKind : std::uint8_t {
  Real,    ///< integers become float32
  Number,  ///< integers stay integers
  Bits,    ///< takes no floats
  Test,    ///< gives bool
};

/// Which of a formula's three expressions to evaluate.
enum class Term : std::uint8_t { Value, Dx, Dy };

}  // namespace rushlight
