#include "io/elements.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <limits>

#include "rushlight/error.h"

namespace rushlight {
namespace {

float from_brain_float(std::uint16_t bits) {
  return std::bit_cast<float>(std::uint32_t{bits} << 16);
}

float from_half(std::uint16_t bits) {
  const std::uint32_t exponent = bits >> 10 & 0x1F;
  const std::uint32_t fraction = bits & 0x3FF;
  const std::uint32_t rebiased = exponent == 0x1F ? 0xFF : exponent + 127 - 15;
  const float size = exponent == 0 ? static_cast<float>(fraction) * 0x1p-24F
                                   : std::bit_cast<float>(rebiased << 23 | fraction << 13);
  return bits >> 15 != 0 ? -size : size;
}

Index from_unsigned(std::uint64_t value) {
  if (value > std::numeric_limits<Index>::max())
    fail(ErrorKind::Format, "the value ", value, " does not fit int64");
  return static_cast<Index>(value);
}

bool from_flag(std::uint8_t byte) { return byte != 0; }

template <class Wide>
Wide same_value(Wide value) {
  return value;
}

/// From the back, so that no element is overwritten before it is read.
template <class Stored, auto Convert>
void widen(void* elements, Index count) {
  auto* bytes = static_cast<std::byte*>(elements);
  for (Index i = count - 1; i >= 0; --i) {
    Stored stored;
    std::memcpy(&stored, bytes + i * sizeof(stored), sizeof(stored));
    const auto wide = Convert(stored);
    std::memcpy(bytes + i * sizeof(wide), &wide, sizeof(wide));
  }
}

constexpr std::array<ElementFormat, 13> kFormats{{
    {"BOOL", 1, DType::Bool, widen<std::uint8_t, from_flag>},
    {"U8", 1, DType::UInt8, nullptr},
    {"I32", 4, DType::Int32, nullptr},
    {"I64", 8, DType::Int64, nullptr},
    {"F32", 4, DType::Float32, nullptr},
    {"F64", 8, DType::Float64, nullptr},
    {"F16", 2, DType::Float32, widen<std::uint16_t, from_half>},
    {"BF16", 2, DType::Float32, widen<std::uint16_t, from_brain_float>},
    {"I8", 1, DType::Int64, widen<std::int8_t, same_value<Index>>},
    {"I16", 2, DType::Int64, widen<std::int16_t, same_value<Index>>},
    {"U16", 2, DType::Int64, widen<std::uint16_t, same_value<Index>>},
    {"U32", 4, DType::Int64, widen<std::uint32_t, same_value<Index>>},
    {"U64", 8, DType::Int64, widen<std::uint64_t, from_unsigned>},
}};

}  // namespace

const ElementFormat& element_format(std::string_view code) {
  for (const ElementFormat& format : kFormats) {
    if (code == format.code) return format;
  }
  fail(ErrorKind::Format, "the dtype '", code, "' is not supported");
}

const char* code_of(DType dtype) { return traits_of(dtype).file_name; }

}  // namespace rushlight
