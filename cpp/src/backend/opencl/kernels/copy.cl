// Copies and fills. With FLOATS, both sides are float32.
#include "elements.cl"

// A device need not have float64, so its conversions work on the bits.
#define SIGN_BIT LONG_MIN
#define FRACTION_BITS 0x000FFFFFFFFFFFFFL
#define INFINITY_BITS 0x7FF0000000000000L

// Of magnitude * 2^exponent, rounded to even.
INLINE long double_from(bool negative, ulong magnitude, int exponent) {
  const long sign_bit = negative ? SIGN_BIT : 0;
  if (magnitude == 0) return sign_bit;
  const int shift = clz(magnitude);
  const ulong top = magnitude << shift;
  const ulong rounding = ((top & 0x7FF) + 0x3FF + (top >> 11 & 1)) >> 11;
  return sign_bit | (((long)(exponent - shift + 1085) << 52) + (top >> 11) + rounding);
}

INLINE long to_double(long bits, int dtype) {
  if (dtype != kFloat32) return double_from(bits < 0, abs(integer_of(bits, dtype)), 0);
  const int exponent = bits >> 23 & 0xFF;
  const long fraction = bits & 0x7FFFFF;
  if (exponent == 0xFF) return (bits & SIGN_BIT) | INFINITY_BITS | fraction << 29;
  return double_from(bits < 0, exponent > 0 ? fraction | 0x800000 : fraction,
                     max(exponent, 1) - 150);
}

INLINE long from_double(long bits, int dtype) {
  if (dtype == kBool) return (bits & ~SIGN_BIT) != 0;
  const ulong magnitude = (bits & FRACTION_BITS) | (FRACTION_BITS + 1);
  const int exponent = (int)(bits >> 52 & 0x7FF) - 1075;
  if (dtype == kFloat32) {
    const float size = (bits & ~SIGN_BIT) > INFINITY_BITS
                           ? NAN
                           : ldexp(convert_float_rte(magnitude), clamp(exponent, -250, 100));
    return as_int(bits < 0 ? -size : size);
  }
  const long whole =
      exponent >= 0 ? magnitude << min(exponent, 63) : magnitude >> min(-exponent, 63);
  return bits < 0 ? -whole : whole;
}

INLINE long converted(long bits, int from, int to) {
  if (from == to && to != kBool) return bits;
  if (from == kFloat64) return from_double(bits, to);
  if (to == kFloat64) return to_double(bits, from);
  return from == kFloat32 ? bits_of_real(real_of(bits, from), to)
                          : bits_of_integer(integer_of(bits, from), to);
}

// Without an x, every element gets the bits of `filler`.
kernel void copy(struct Walk walk, ulong filler, BUFFER(uchar, out), BUFFER(const uchar, x)) {
  if (get_global_id(0) >= walk.count) return;
  const int4 at = offsets_of(walk, get_global_id(0));
  const int to = FLOATS ? kFloat32 : walk.dtypes[0];
  const int from = FLOATS ? kFloat32 : walk.dtypes[1];
  store_bits(out, to, out_at + at.s0,
             x ? converted(load_bits(x, from, x_at + at.s1), from, to) : filler);
}
