// A norm whose every slab is one row and one group, as in a layer norm. Its sums run along the row.
#pragma once

#include "backend/cpu/kernels/common.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

inline bool is_row_norm(const NormArgs& args) {
  return args.rows == 1 && args.group_size == args.channels && args.measure && args.slope == 1;
}

void row_norm(const NormArgs& args);

/// `dscale` and `dshift` are [shares, channels]: one sum for each share of the rows.
void row_norm_gradient(const NormGradientArgs& args, Index shares, float* dscale, float* dshift);

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
