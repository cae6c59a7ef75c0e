// Converting elements between dtypes.
#pragma once

#include <type_traits>

#include "backend/cpu/elements.h"

namespace rushlight::cpu::RUSHLIGHT_ISA {

template <class To, class From>
To converted(From value) {
  if constexpr (std::is_same_v<From, Flag>) {
    return converted<To>(value.byte != 0 ? 1 : 0);
  } else if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_class_v<From>) {  // floats of 16 bits go by way of float32
    return converted<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, Flag>) {
    return {value != 0};
  } else if constexpr (std::is_class_v<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (sizeof(To) < 4 && std::is_floating_point_v<From>) {
    return static_cast<To>(static_cast<std::int32_t>(value));  // wraps around, as NumPy's does
  } else {
    return static_cast<To>(value);
  }
}

template <class To, class From>
void convert_tile(const Tile& to, const Tile& from, Index rows, Index columns) {
  const Index to_step = to.column_stride;
  const Index from_step = from.column_stride;
  for (Index row = 0; row < rows; ++row) {
    To* __restrict target = static_cast<To*>(to.data) + row * to.row_stride;
    const From* __restrict source = static_cast<const From*>(from.data) + row * from.row_stride;
    if (to_step == 1 && from_step == 1) {
      for (Index i = 0; i < columns; ++i) target[i] = converted<To>(source[i]);
    } else if (to_step == 1 && from_step == 0) {
      for (Index i = 0; i < columns; ++i) target[i] = converted<To>(*source);
    } else {
      for (Index i = 0; i < columns; ++i)
        target[i * to_step] = converted<To>(source[i * from_step]);
    }
  }
}

/// Calls body(element) if the dtype takes arithmetic, and otherwise other().
template <class Body, class Other>
void with_arithmetic_type(DType dtype, const Body& body, const Other& other) {
  switch (dtype) {
    case DType::Bool: return body(Flag{});
    case DType::UInt8: return body(std::uint8_t{});
    case DType::Int32: return body(std::int32_t{});
    case DType::Int64: return body(std::int64_t{});
    case DType::Float32: return body(float{});
    case DType::Float64: return body(double{});
    default: return other();
  }
}

}  // namespace rushlight::cpu::RUSHLIGHT_ISA
