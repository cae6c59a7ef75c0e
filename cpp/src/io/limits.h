// What a file may hold. docs/file-format.md states these limits. Saving obeys them too.
#pragma once

#include "rushlight/types.h"

namespace rushlight {

inline constexpr Index kMostHeaderBytes = 100'000'000;  // as in other readers of safetensors
inline constexpr Index kMostJsonValues = 4'000'000;
inline constexpr Index kDeepestNesting = 200;

}  // namespace rushlight
