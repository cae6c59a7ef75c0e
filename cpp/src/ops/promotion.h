// The dtypes of results, by PyTorch's rules.
#pragma once

#include <string_view>

#include "rushlight/array.h"
#include "rushlight/scalar.h"

namespace rushlight {

/// An array without dimensions counts only if it is of a higher kind than the other.
DType promote(const Array& a, const Array& b);

/// What a function of real numbers gives for `dtype`: integers and bools become float32.
DType real_dtype(DType dtype);

/// The floats in which values for that dtype are worked out: float64 for itself, or else float32.
DType computed_as(DType dtype);

/// The dtype that a plain number takes beside a tensor of dtype `other`, so that it widens nothing
/// of its own kind and loses no digits.
DType dtype_beside(Scalar number, DType other);

/// Fails in the name of `op` if an element of that dtype would wrap around to hold the number. As
/// in PyTorch, a byte takes the negatives of its values too.
void check_holds(std::string_view op, DType dtype, Scalar number);

/// Whether a result may be written in place to `target`: it may be narrowed, but keeps its kind.
bool can_cast(DType result, DType target);

}  // namespace rushlight
