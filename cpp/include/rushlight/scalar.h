#pragma once

#include <concepts>

#include "rushlight/types.h"

namespace rushlight {

/// A number that remembers whether it was written as a bool, an integer or a real.
class Scalar {
 public:
  Scalar() = default;
  Scalar(bool value) : dtype_(DType::Bool), integer_(value ? 1 : 0) {}
  Scalar(std::integral auto value) : integer_(static_cast<Index>(value)) {}
  Scalar(std::floating_point auto value) : dtype_(DType::Float32), real_(value) {}

  /// The dtype of a tensor made from this number.
  DType dtype() const { return dtype_; }
  bool is_real() const { return dtype_ == DType::Float32; }
  double real() const { return is_real() ? real_ : static_cast<double>(integer_); }
  /// Only for numbers that are not real.
  Index integer() const { return integer_; }

 private:
  DType dtype_ = DType::Int64;
  Index integer_ = 0;
  double real_ = 0;
};

}  // namespace rushlight
