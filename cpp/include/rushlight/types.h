// The plain types that every layer shares, kernels included.
#pragma once

#include <cstdint>

namespace rushlight {

using Index = std::int64_t;

inline constexpr int kMaxRank = 6;

/// Element types, in the order of promotion. Int32 and Float64 can only be held and converted.
enum class DType : std::uint8_t { Bool, UInt8, Int32, Int64, Float32, Float64 };

/// What a kernel does with the values already in its destination.
enum class Write : std::uint8_t { Overwrite, Add };

Index size_of(DType dtype);
const char* name_of(DType dtype);
bool is_floating(DType dtype);

}  // namespace rushlight
