// The norms whose sums run along memory: a layer norm, where every slab is one row and one group,
// and a group norm of planar images.
#pragma once

#include "backend/cpu/kernels/sums.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

inline bool is_row_norm(const NormArgs& args) {
  return args.rows == 1 && args.group_size == args.channels && args.measure && args.slope == 1;
}

void row_norm(const NormArgs& args);
void plane_norm(const NormArgs& args);

// These add the gradients of scale and shift to `dscale` and `dshift`, which are [channels].
void row_norm_gradient(const NormGradientArgs& args, Range rows, float* dscale, float* dshift);
void plane_norm_gradient(const NormGradientArgs& args, Index slab, float* dscale, float* dshift);

inline Range channels_of(const NormArgs& args, Index group) {
  return {group * args.group_size, min(args.channels, (group + 1) * args.group_size)};
}

inline float inverse_deviation(float variance, float epsilon) {
  return 1 / __builtin_sqrtf(variance + epsilon);
}

struct Moments {
  float mean, variance;
};

inline Moments moments_of(const float* x, Index length) {
  const auto count = static_cast<float>(length);
  // Summed as deviations from the first value, so that a constant run has its exact mean.
  const auto excess = [&](Index i, auto lanes) { return lanes.load_or(x + i, x[0]) - x[0]; };
  const float mean = x[0] + sum_row(length, excess) / count;
  const auto square = [&](Index i, auto lanes) {
    const Vec centred = lanes.load_or(x + i, mean) - mean;
    return centred * centred;
  };
  return {mean, sum_row(length, square) / count};
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
