// The limits that docs/file-format.md states for a whole graph.
#pragma once

#include "rushlight/types.h"

namespace rushlight {

inline constexpr Index kMostNodes = 100'000;
inline constexpr Index kMostExamples = 16;
inline constexpr Index kMostPlannedBytes = Index{16} << 30;

}  // namespace rushlight
