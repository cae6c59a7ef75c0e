// The host's side of the kernels: each fits its work to the hardware, and queues it.
#pragma once

#include <algorithm>
#include <bit>

#include "backend/opencl/device.h"

namespace rushlight::opencl {

// The entries of the kernel table.
void map(const MapArgs& args);
void copy(const CopyArgs& args);
void sequence(const SequenceArgs& args);
void offsets(const OffsetsArgs& args);
void gather(const IndexedArgs& args);
void scatter(const IndexedArgs& args);
void sort(const SortArgs& args);
void reduce(const ReduceArgs& args);
void matmul(const MatmulArgs& args);
void conv(const ConvArgs& args);
void conv_transposed(const ConvArgs& args);
void conv_weight_gradient(const ConvArgs& args);
Index pack_matrix(const MatmulArgs& args, Buffer to);
Index pack_conv(const ConvArgs& args, bool transposed, Buffer to);
void pool(const PoolArgs& args);
void unpool(const PoolArgs& args);
void norm(const NormArgs& args);
void norm_gradient(const NormGradientArgs& args);
void softmax(const SoftmaxArgs& args);
void softmax_gradient(const SoftmaxArgs& args);
void nll(const NllArgs& args);
void nll_gradient(const NllArgs& args);
void check_probabilities(const ProbabilityArgs& args);
void random(const RandomArgs& args);
void update(const UpdateArgs& args);

inline constexpr Index kFloatBytes = sizeof(float);
inline constexpr Index kIndexBytes = sizeof(Index);

inline int narrow(Index value) { return static_cast<int>(value); }
inline Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
inline Index power_of_two_above(Index value) {
  return static_cast<Index>(std::bit_ceil<std::uint64_t>(value));
}

inline Divisor divisor_of(Index size) {
  const std::uint64_t value = std::max<Index>(size, 1);
  const int shift = static_cast<int>(std::bit_width(value - 1));
  return {static_cast<unsigned>((((std::uint64_t{1} << shift) - value) << 32) / value + 1), shift,
          static_cast<int>(value)};
}

/// The widest vector whose loads are aligned, if floats are found by sums of these numbers'
/// multiples.
inline Index lanes_for(const Hardware& hardware, std::initializer_list<Index> distances) {
  Index bits = hardware.lanes;
  for (const Index distance : distances) bits |= distance;
  const Index lanes = bits & -bits;
  return lanes >= 4 ? lanes : 1;  // pairs would not repay a program of their own
}

/// How many work-items share a sum of this length. Few sizes are used, since each is a program.
inline Index team_for(const Hardware& hardware, Index length) {
  if (!hardware.is_gpu || length < 32) return 1;
  return std::min<Index>(length < 1024 ? 32 : 256, hardware.group_size);
}

inline Grid teams(const OpenClDevice& device, Index count, Index team) {
  return team > 1 ? Grid{count, team} : device.items(count);
}

/// A Loop as the kernels take it, with the offsets of its buffers.
Walk walk_of(const Loop& loop);

/// The expression of backend/formulas.h.
std::string_view expression_of(Formula formula, Term term);

}  // namespace rushlight::opencl
