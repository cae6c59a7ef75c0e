// The host's side of the kernels: each fits its work to the hardware, and queues it.
#pragma once

#include <algorithm>
#include <bit>

#include "backend/geometry.h"
#include "backend/opencl/device.h"

namespace rushlight::opencl {

RUSHLIGHT_KERNELS(RUSHLIGHT_DECLARE_KERNEL)

inline constexpr Index kFloatBytes = sizeof(float);
inline constexpr Index kIndexBytes = sizeof(Index);

inline int narrow(Index value) { return static_cast<int>(value); }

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

/// Launches `count` teams of that size, or of the largest that the kernel allows.
template <class... Values>
void launch_teams(OpenClDevice& device, const Source& source, const char* kernel, Index count,
                  Index wanted, const Values&... values) {
  const auto source_for = [&](Index size) { return Source(source).define("TEAM", size); };
  const Index team = device.fitting_group(wanted, kernel, source_for);
  device.launch(source_for(team), kernel, team > 1 ? Grid{count, team} : device.items(count),
                values...);
}

/// Few devices compute in float64, so the kernels do not.
void refuse_float64(DType dtype, Buffer place);

/// A Loop as the kernels take it, with the offsets of its buffers. Fails for a dtype that they
/// lack.
Walk walk_of(const Loop& loop);

/// The expression of backend/formulas.h.
std::string_view expression_of(Formula formula, Term term);

}  // namespace rushlight::opencl
