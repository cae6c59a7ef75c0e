#include "backend/conv_phases.h"

#include <algorithm>
#include <numeric>

#include "backend/geometry.h"

namespace rushlight {

Index conv_phase_count(const Sweep& sweep, bool transposed) {
  return transposed ? std::min(sweep.stride, sweep.in) : 1;
}

ConvPhase conv_phase(const Sweep& sweep, bool transposed, Index first) {
  if (!transposed) {
    return {.first = first,
            .step = 1,
            .count = sweep.out - first,
            .origin = first * sweep.stride - sweep.padding,
            .source_step = sweep.stride,
            .pitch = sweep.dilation,
            .first_tap = 0,
            .tap_step = 1,
            .taps = sweep.kernel};
  }
  // Where a tap lands in the source, once zeros are inserted between its elements.
  const auto stretched = [&](Index tap) { return first + sweep.padding - tap * sweep.dilation; };
  Index first_tap = 0;
  while (first_tap < sweep.kernel && stretched(first_tap) % sweep.stride != 0) ++first_tap;
  const Index common = std::gcd(sweep.stride, sweep.dilation);
  const Index tap_step = sweep.stride / common;
  return {.first = first,
          .step = sweep.stride,
          .count = ceil_div(sweep.in - first, sweep.stride),
          .origin = stretched(first_tap) / sweep.stride,
          .source_step = 1,
          .pitch = -sweep.dilation / common,
          .first_tap = first_tap,
          .tap_step = tap_step,
          .taps = ceil_div(sweep.kernel - first_tap, tap_step)};
}

}  // namespace rushlight
