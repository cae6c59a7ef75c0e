#include "io/elements.h"

#include <array>
#include <cstddef>
#include <cstring>
#include <limits>

#include "rushlight/error.h"

namespace rushlight {
namespace {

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

/// Those that have no dtype.
constexpr std::array<ElementFormat, 3> kUnsigned{{
    {"U16", 2, DType::Int64, widen<std::uint16_t, same_value<Index>>},
    {"U32", 4, DType::Int64, widen<std::uint32_t, same_value<Index>>},
    {"U64", 8, DType::Int64, widen<std::uint64_t, from_unsigned>},
}};

}  // namespace

ElementFormat element_format(std::string_view code) {
  for (const DType dtype : kDTypes) {
    if (code != code_of(dtype)) continue;
    return {code_of(dtype), size_of(dtype), dtype,
            dtype == DType::Bool ? widen<std::uint8_t, from_flag> : nullptr};
  }
  for (const ElementFormat& format : kUnsigned) {
    if (code == format.code) return format;
  }
  fail(ErrorKind::Format, "the dtype '", code, "' is not supported");
}

const char* code_of(DType dtype) { return traits_of(dtype).file_name; }

}  // namespace rushlight
