// Checks that several ops share.
#pragma once

#include <string_view>

#include "rushlight/array.h"
#include "rushlight/error.h"

namespace rushlight {

/// `role` names the operand, as in "the weight".
void check_float(std::string_view op, std::string_view role, const Array& array,
                 DType wanted = DType::Float32);

/// The same for an operand that may be float32 or float64. Returns which.
DType check_real(std::string_view op, std::string_view role, const Array& array);

/// An undefined array passes. A defined one must be of that dtype, with `size` elements along its
/// one axis.
void check_optional_vector(std::string_view op, std::string_view role, const Array& array,
                           Index size, DType wanted = DType::Float32);

/// Returns `value`, which must be at least 1.
Index positive(std::string_view op, std::string_view name, Index value);

/// Fails for the dtypes that can only be held and converted.
void check_arithmetic(std::string_view op, const Array& array);

void check_broadcasts_to(std::string_view op, const Dims& shape, const Dims& target);
/// The layout in which kernels take scores along `axis`: with that axis innermost, unless the
/// scores are row-major and lie side by side in runs that fill vectors.
Dims class_order(const Array& scores, int axis);

}  // namespace rushlight
