// The plain types that every layer shares, kernels included.
#pragma once

#include <cstdint>

namespace rushlight {

using Index = std::int64_t;

inline constexpr int kMaxRank = 6;

/// In rising order: a kind can stand for the values of those before it.
enum class NumberKind : std::uint8_t { Bool, Integer, Floating };

// Each entry is X(enumerator, name, bytes, kind, takes arithmetic, safetensors' name, NumPy's
// name). Pickles hold a dtype's number, so a new one goes last. The order has no other meaning.
// clang-format off
#define RUSHLIGHT_DTYPES(X) \
  X(Bool,     "bool",     1, Bool,     true,  "BOOL", "bool") \
  X(UInt8,    "uint8",    1, Integer,  true,  "U8",   "uint8") \
  X(Int32,    "int32",    4, Integer,  true,  "I32",  "int32") \
  X(Int64,    "int64",    8, Integer,  true,  "I64",  "int64") \
  X(Float32,  "float32",  4, Floating, true,  "F32",  "float32") \
  X(Float64,  "float64",  8, Floating, true,  "F64",  "float64") \
  X(Int8,     "int8",     1, Integer,  false, "I8",   "int8") \
  X(Int16,    "int16",    2, Integer,  false, "I16",  "int16") \
  X(Float16,  "float16",  2, Floating, false, "F16",  "float16") \
  X(BFloat16, "bfloat16", 2, Floating, false, "BF16", nullptr)
// clang-format on

#define RUSHLIGHT_ENUMERATE(enumerator, ...) enumerator,
enum class DType : std::uint8_t { RUSHLIGHT_DTYPES(RUSHLIGHT_ENUMERATE) };
#undef RUSHLIGHT_ENUMERATE

#define RUSHLIGHT_LIST(enumerator, ...) DType::enumerator,
inline constexpr DType kDTypes[]{RUSHLIGHT_DTYPES(RUSHLIGHT_LIST)};
#undef RUSHLIGHT_LIST

struct DTypeTraits {
  const char* name;
  Index size;
  NumberKind kind;
  bool takes_arithmetic;   ///< or else it can only be held and converted
  const char* file_name;   ///< in safetensors
  const char* numpy_name;  ///< null if NumPy lacks it
};

const DTypeTraits& traits_of(DType dtype);
Index size_of(DType dtype);
const char* name_of(DType dtype);
NumberKind kind_of(DType dtype);
bool is_floating(DType dtype);
/// The narrowest dtype of the higher kind that suits both, as PyTorch's promote_types.
DType promote(DType a, DType b);

/// What a kernel does with the values already in its destination.
enum class Write : std::uint8_t { Overwrite, Add };

}  // namespace rushlight
