#pragma once

#include <type_traits>

#include "rushlight/array.h"

namespace rushlight {

template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, float>) return DType::Float32;
  if constexpr (std::is_same_v<T, double>) return DType::Float64;
  if constexpr (std::is_same_v<T, Index>) return DType::Int64;
  return DType::UInt8;
}

/// Looks at row-major values that the caller keeps alive.
template <class T>
Array host_array(T* values, const Dims& shape) {
  using Element = std::remove_const_t<T>;
  const Array flat = Array::borrow(const_cast<Element*>(values), dtype_of<Element>(),
                                   {shape.product()}, {1}, nullptr, !std::is_const_v<T>);
  return flat.viewed(shape).value_or(flat);
}

}  // namespace rushlight
