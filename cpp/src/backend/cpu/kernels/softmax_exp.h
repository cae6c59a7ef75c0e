#pragma once

#include "backend/cpu/kernels/functions.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

using Words [[gnu::vector_size(sizeof(Packet))]] = std::uint32_t;

/// exp(x) for x <= 0, as a softmax needs it. With no overflow to mind, the power of two is one
/// shift. A subnormal result is 0.
inline Vec softmax_exp(Vec x) {
  constexpr float kLog2E = std::numbers::log2e_v<float>;
  constexpr float kRounder = 0x1.8p23F + 127;  // leaves a biased exponent in the lowest bits
  // Of 2^rest: log(2)^n / n!
  constexpr float kSeries[]{
      1, 0.69314718F, 0.24022651F, 0.055504109F, 0.0096181291F, 0.0013333558F, 0.00015403530F};
  x = at_least(x, -88);
  const Vec rounded = multiply_add(x, kLog2E, kRounder);
  const Vec rest = multiply_add(x, kLog2E, kRounder - rounded);
  Vec sum = kSeries[6];
#pragma GCC unroll 6
  for (int n = 5; n >= 0; --n) sum = multiply_add(sum, rest, kSeries[n]);
  return sum * reinterpret_cast<Packet>(reinterpret_cast<Words>(rounded.lanes) << 23);
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
