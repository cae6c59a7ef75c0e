// What a file may hold. docs/file-format.md states these limits, and value.h's kDeepestNesting.
// Saving obeys them too.
#pragma once

#include "rushlight/value.h"

namespace rushlight {

inline constexpr Index kMostHeaderBytes = 100'000'000;  // as in other readers of safetensors
inline constexpr Index kMostJsonValues = 4'000'000;

}  // namespace rushlight
